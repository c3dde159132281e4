// TLM-2.0 sockets for the links inside the SM.
//
// A link's protocol type carries one struct in and one struct out. The target answers at once with
// TLM_COMPLETED, so no process runs and no time passes: the SM's one method accounts for all of it.
#pragma once

#include <functional>
#include <systemc>
#include <tlm>
#include <utility>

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
class TargetSocket final : public tlm::tlm_target_socket<kCallWidth, CallProtocol<In, Out>>,
                           private tlm::tlm_fw_transport_if<CallProtocol<In, Out>> {
 public:
  using Payload = typename CallProtocol<In, Out>::tlm_payload_type;
  using Handler = std::function<void(const In&, Out&)>;

  TargetSocket(const char* name, Handler handler)
      : tlm::tlm_target_socket<kCallWidth, CallProtocol<In, Out>>(name), handler_(std::move(handler)) {
    this->bind(static_cast<tlm::tlm_fw_transport_if<CallProtocol<In, Out>>&>(*this));
  }

 private:
  tlm::tlm_sync_enum nb_transport_fw(Payload& call, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    handler_(*call.in, *call.out);
    return tlm::TLM_COMPLETED;
  }
  void b_transport(Payload& call, sc_core::sc_time& /*delay*/) override { handler_(*call.in, *call.out); }
  bool get_direct_mem_ptr(Payload& /*call*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Payload& /*call*/) override { return 0; }

  Handler handler_;
};

template <class In, class Out>
class InitiatorSocket final : public tlm::tlm_initiator_socket<kCallWidth, CallProtocol<In, Out>>,
                              public Port<In, Out>,
                              private tlm::tlm_bw_transport_if<CallProtocol<In, Out>> {
 public:
  using Payload = typename CallProtocol<In, Out>::tlm_payload_type;

  explicit InitiatorSocket(const char* name)
      : tlm::tlm_initiator_socket<kCallWidth, CallProtocol<In, Out>>(name) {
    this->bind(static_cast<tlm::tlm_bw_transport_if<CallProtocol<In, Out>>&>(*this));
  }

  void transport(const In& in, Out& out) override {
    payload_ = {&in, &out};
    (*this)->nb_transport_fw(payload_, phase_, delay_);
  }

 private:
  /// Never called: every transaction completes on the forward path.
  tlm::tlm_sync_enum nb_transport_bw(Payload& /*call*/, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

  Payload payload_;
  tlm::tlm_phase phase_ = tlm::BEGIN_REQ;
  sc_core::sc_time delay_;
};

template <class Contract>
using TargetOf = TargetSocket<typename Contract::In, typename Contract::Out>;

}  // namespace fiber::hw
