// TLM-2.0 sockets for the links inside the SM.
//
// A link's protocol type carries one struct in and one struct out. The target answers at once with
// TLM_COMPLETED, so no process runs and no time passes: the SM's one method accounts for all of it.
#pragma once

#include <systemc>
#include <tlm>

#include "hw/port.hpp"

namespace fiber::hw {

template <class In, class Out>
struct CallProtocol {
  struct tlm_payload_type {  // NOLINT(readability-identifier-naming): TLM's name
    const In* in = nullptr;
    Out* out = nullptr;
  };
  using tlm_phase_type = tlm::tlm_phase;  // NOLINT(readability-identifier-naming): TLM's name
};

inline constexpr unsigned kCallWidth = 32;

template <class In, class Out>
using TargetSocket = tlm::tlm_target_socket<kCallWidth, CallProtocol<In, Out>>;

/// A target socket whose transactions go to `kMethod` of `Logic`.
template <class Contract, class Logic, auto kMethod, class In = typename Contract::In,
          class Out = typename Contract::Out>
class MethodSocket final : private tlm::tlm_fw_transport_if<CallProtocol<In, Out>>,
                           public TargetSocket<In, Out> {
 public:
  using Payload = typename CallProtocol<In, Out>::tlm_payload_type;

  MethodSocket(const char* name, Logic& logic) : TargetSocket<In, Out>(name), logic_(logic) {
    this->bind(static_cast<tlm::tlm_fw_transport_if<CallProtocol<In, Out>>&>(*this));
  }

 private:
  tlm::tlm_sync_enum nb_transport_fw(Payload& call, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    (logic_.*kMethod)(*call.in, *call.out);
    return tlm::TLM_COMPLETED;
  }
  void b_transport(Payload& call, sc_core::sc_time& /*delay*/) override {
    (logic_.*kMethod)(*call.in, *call.out);
  }
  bool get_direct_mem_ptr(Payload& /*call*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Payload& /*call*/) override { return 0; }

  Logic& logic_;
};

template <class In, class Out>
class InitiatorSocket final : public Port<In, Out>,
                              public tlm::tlm_initiator_socket<kCallWidth, CallProtocol<In, Out>>,
                              private tlm::tlm_bw_transport_if<CallProtocol<In, Out>> {
 public:
  using Payload = typename CallProtocol<In, Out>::tlm_payload_type;

  explicit InitiatorSocket(const char* name)
      : tlm::tlm_initiator_socket<kCallWidth, CallProtocol<In, Out>>(name) {
    this->bind(static_cast<tlm::tlm_bw_transport_if<CallProtocol<In, Out>>&>(*this));
  }

  void transport(const In& in, Out& out) override {
    payload_ = {&in, &out};
    target_->nb_transport_fw(payload_, phase_, delay_);
  }

 private:
  void end_of_elaboration() override { target_ = this->operator->(); }

  /// Never called: every transaction completes on the forward path.
  tlm::tlm_sync_enum nb_transport_bw(Payload& /*call*/, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

  tlm::tlm_fw_nonblocking_transport_if<Payload>* target_ = nullptr;
  Payload payload_;
  tlm::tlm_phase phase_ = tlm::BEGIN_REQ;
  sc_core::sc_time delay_;
};

}  // namespace fiber::hw
