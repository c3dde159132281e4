#pragma once

#include <array>
#include <functional>
#include <memory>
#include <queue>
#include <tlm>
#include <vector>

#include "hw/clock.hpp"
#include "hw/memory/l1_cache.hpp"
#include "hw/memory/memory_link.hpp"
#include "hw/memory/request_extension.hpp"
#include "models/exec/global_memory.hpp"

namespace fiber::hw {

/// The initiator's side of the TLM-2.0 base protocol, non-blocking, with any of its shortcuts.
///
/// The transactions decide when things happen. Values are read and written in exec::GlobalMemory as
/// instructions issue: a write carries those bytes, and what a read returns is not used.
class MemoryPort final : public MemoryLink, public tlm::tlm_bw_transport_if<>, private tlm::tlm_mm_interface {
 public:
  /// `wake` asks for the SM to be stepped in a cycle.
  MemoryPort(tlm::tlm_initiator_socket<>& socket, exec::GlobalMemory& memory, Clock clock,
             std::function<void(Cycle)> wake);

  bool try_send(const MemoryRequest& request, Cycle now) override;
  std::optional<std::uint64_t> receive(Cycle now) override;
  [[nodiscard]] Cycle next_response() const override {
    if (!failure_.empty()) return 0;
    return responses_.empty() ? kNever : responses_.top().first;
  }

  /// After the last request: whether all have their responses. If not, it wakes the SM to ask again.
  /// Like `receive`, throws KernelFault for an error response.
  bool drain(Cycle now);

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

 private:
  struct Transaction : tlm::tlm_generic_payload {
    explicit Transaction(tlm_mm_interface* manager) : tlm_generic_payload(manager) {
      set_extension(&extension);
    }
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    /// The payload would free an extension that is still set.
    ~Transaction() override { clear_extension(&extension); }

    RequestExtension extension;
    std::optional<std::uint64_t> tag;
    std::array<unsigned char, kLineBytes> data{};
    std::array<unsigned char, kLineBytes> byte_enables{};
  };
  using Response = std::pair<Cycle, std::uint64_t>;  ///< when, and its tag

  Transaction& prepare(const MemoryRequest& request);
  void end_request(const sc_core::sc_time& delay);
  void take_response(Transaction& transaction, const sc_core::sc_time& delay);
  void free(tlm::tlm_generic_payload* payload) override;

  tlm::tlm_initiator_socket<>& socket_;
  exec::GlobalMemory& memory_;
  Clock clock_;
  std::function<void(Cycle)> wake_;

  std::vector<std::unique_ptr<Transaction>> all_;
  std::vector<Transaction*> unused_;
  const Transaction* open_request_ = nullptr;
  Cycle request_ends_ = 0;  ///< the first cycle that starts no earlier
  std::priority_queue<Response, std::vector<Response>, std::greater<>> responses_;
  std::uint64_t unanswered_ = 0;
  Cycle last_response_ = 0;
  bool draining_ = false;
  std::string failure_;
};

}  // namespace fiber::hw
