#pragma once

#include <array>
#include <cstdint>
#include <fiber/launch.hpp>
#include <tlm>
#include <unordered_map>

namespace tlm_memory {

/// The bytes of a sparse 64-bit memory. It starts with a copy of a launch's buffers, and zeros elsewhere.
class Storage {
 public:
  explicit Storage(fiber::embed::Launch& launch) {
    for (const fiber::embed::Buffer& buffer : launch.buffers()) {
      for (std::size_t i = 0; i < buffer.bytes; ++i) at(buffer.address + i) = buffer.data[i];
    }
  }

  void access(tlm::tlm_generic_payload& payload) {
    unsigned char* data = payload.get_data_ptr();
    const unsigned char* enables = payload.get_byte_enable_ptr();
    for (unsigned i = 0; i < payload.get_data_length(); ++i) {
      if (enables != nullptr && enables[i % payload.get_byte_enable_length()] == TLM_BYTE_DISABLED) continue;
      std::uint8_t& stored = at(payload.get_address() + i % payload.get_streaming_width());
      if (payload.is_write()) stored = data[i];
      if (payload.is_read()) data[i] = stored;
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  /// The bytes in which it differs from the launch's buffers.
  std::uint64_t differences_from(fiber::embed::Launch& launch) {
    std::uint64_t count = 0;
    for (const fiber::embed::Buffer& buffer : launch.buffers()) {
      for (std::size_t i = 0; i < buffer.bytes; ++i) count += at(buffer.address + i) != buffer.data[i];
    }
    return count;
  }

 private:
  static constexpr unsigned kPageBytes = 4096;
  using Page = std::array<std::uint8_t, kPageBytes>;

  std::uint8_t& at(std::uint64_t address) {
    if (last_page_ == nullptr || address / kPageBytes != last_number_) {
      last_number_ = address / kPageBytes;
      last_page_ = pages_[last_number_].data();
    }
    return last_page_[address % kPageBytes];
  }

  std::unordered_map<std::uint64_t, Page> pages_;
  std::uint64_t last_number_ = 0;
  std::uint8_t* last_page_ = nullptr;
};

}  // namespace tlm_memory
