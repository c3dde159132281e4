#pragma once

#include <array>

#include "hw/memory/memory_link.hpp"
#include "hw/memory/shared_memory.hpp"
#include "hw/port.hpp"
#include "hw/ring.hpp"

namespace fiber::hw {

/// Lets L1 and the TMA engine use the SM's one link to memory, each with tags of its own. What comes back is
/// written to the banks.
class SharedLink {
 public:
  SharedLink(MemoryLink& link, PortOf<SharedMemory>& banks)
      : link_(link), banks_(banks), ends_{End(*this, 0), End(*this, 1)} {}
  SharedLink(const SharedLink&) = delete;
  SharedLink& operator=(const SharedLink&) = delete;

  MemoryLink& l1() { return ends_[0]; }
  MemoryLink& tma() { return ends_[1]; }

 private:
  static constexpr unsigned kEnds = 2;

  class End final : public MemoryLink {
   public:
    End(SharedLink& shared, unsigned index) : shared_(shared), index_(index) {}

    bool try_send(const MemoryRequest& request, Cycle now) override {
      MemoryRequest marked = request;
      if (request.tag) marked.tag = *request.tag * kEnds + index_;
      return shared_.link_.try_send(marked, now);
    }

    std::optional<std::uint64_t> receive(Cycle now) override {
      while (shared_.link_.next_response() <= now) {
        const std::uint64_t tag = shared_.link_.receive(now).value_or(0);
        shared_.ends_[tag % kEnds].arrived_.push(tag / kEnds);
        shared_.banks_({.now = now, .fill = true});
      }
      if (arrived_.empty()) return std::nullopt;
      const std::uint64_t tag = arrived_.front();
      arrived_.pop();
      return tag;
    }

    [[nodiscard]] Cycle next_response() const override {
      return arrived_.empty() ? shared_.link_.next_response() : 0;
    }

   private:
    SharedLink& shared_;
    unsigned index_;
    Ring<std::uint64_t> arrived_;
  };

  MemoryLink& link_;
  PortOf<SharedMemory>& banks_;
  std::array<End, kEnds> ends_;
};

}  // namespace fiber::hw
