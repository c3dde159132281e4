// Targets in each of the base protocol's styles, and a bus.
#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>
#include <map>

#include "examples/tlm_memory/storage.hpp"

namespace fiber::embed::test {

using sc_core::SC_NS;
using sc_core::sc_time;
using Payload = tlm::tlm_generic_payload;

enum class Style : std::uint8_t {
  kCompletesEarly,        ///< TLM_COMPLETED for BEGIN_REQ
  kRespondsOnReturnPath,  ///< TLM_UPDATED with BEGIN_RESP
  kSkipsEndRequest,       ///< BEGIN_RESP on the backward path ends the request too
  kBlocking,              ///< b_transport alone, behind simple_target_socket's adapter
  kEndsRequestSlowly,     ///< END_REQ on the backward path, just before the response
  kEndsRequestOnReturnPath,
  kFourPhases,
  kAnnotatesResponse,  ///< BEGIN_RESP at once, with the latency as its delay
  kOutOfOrder,
};

class Target : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Target> socket{"socket"};
  tlm::tlm_command refused = tlm::TLM_IGNORE_COMMAND;  ///< gets an error response
  unsigned overtakings = 0;

  Target(const sc_core::sc_module_name& name, tlm_memory::Storage& storage, Style style, double latency_ns)
      : sc_module(name), storage_(storage), style_(style), latency_(latency_ns, SC_NS) {
    if (style == Style::kBlocking) {
      socket.register_b_transport(this, &Target::block);
    } else {
      socket.register_nb_transport_fw(this, &Target::transport);
    }
  }

 private:
  void access(Payload& payload) {
    storage_.access(payload);
    if (payload.get_command() == refused) payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  void block(Payload& payload, sc_time& /*delay*/) {
    access(payload);
    wait(latency_);
  }

  tlm::tlm_sync_enum transport(Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    access(payload);
    if (style_ == Style::kCompletesEarly || style_ == Style::kRespondsOnReturnPath) {
      delay += latency_;
      phase = tlm::BEGIN_RESP;
      return style_ == Style::kCompletesEarly ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }
    numbers_[&payload] = ++requests_;
    const double share = style_ == Style::kOutOfOrder ? 1 + requests_ * 7 % 10 / 10.0 : 1;
    later_.notify(payload, tlm::BEGIN_RESP, style_ == Style::kAnnotatesResponse ? delay : latency_ * share);
    if (style_ == Style::kEndsRequestSlowly) later_.notify(payload, tlm::END_REQ, latency_ * 0.9);
    if (style_ == Style::kFourPhases) later_.notify(payload, tlm::END_REQ, sc_time(0.3, SC_NS));
    if (style_ != Style::kEndsRequestOnReturnPath && style_ != Style::kOutOfOrder) return tlm::TLM_ACCEPTED;
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  /// The SM ends each response at once, so none has to wait.
  void call_back(Payload& payload, const tlm::tlm_phase& due) {
    if (due == tlm::BEGIN_RESP) {
      overtakings += numbers_[&payload] < last_answered_;
      last_answered_ = numbers_[&payload];
    }
    tlm::tlm_phase phase = due;
    sc_time delay = style_ == Style::kAnnotatesResponse ? latency_ : sc_time();
    socket->nb_transport_bw(payload, phase, delay);
  }

  tlm_memory::Storage& storage_;
  Style style_;
  sc_time latency_;
  tlm_utils::peq_with_cb_and_phase<Target> later_{this, &Target::call_back};
  std::map<const Payload*, unsigned> numbers_;
  unsigned requests_ = 0;
  unsigned last_answered_ = 0;
};

/// Passes on one request each `interval`, first come first served, to a target that accepts on the return
/// path and responds on the backward path.
class Bus : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Bus> from_sms{"from_sms"};
  tlm_utils::simple_initiator_socket<Bus> to_memory{"to_memory"};

  SC_HAS_PROCESS(Bus);
  Bus(const sc_core::sc_module_name& name, double interval_ns)
      : sc_module(name), interval_(interval_ns, SC_NS) {
    from_sms.register_nb_transport_fw(this, &Bus::enqueue);
    to_memory.register_nb_transport_bw(this, &Bus::route_back);
    SC_THREAD(serve);
  }

 private:
  tlm::tlm_sync_enum enqueue(int source, Payload& payload, tlm::tlm_phase& /*phase*/, sc_time& /*delay*/) {
    sources_[&payload] = source;
    waiting_.push_back(&payload);
    arrived_.notify(sc_core::SC_ZERO_TIME);
    return tlm::TLM_ACCEPTED;
  }

  tlm::tlm_sync_enum route_back(Payload& payload, tlm::tlm_phase& phase, sc_time& delay) {
    return from_sms[sources_.at(&payload)]->nb_transport_bw(payload, phase, delay);
  }

  void serve() {
    for (;; waiting_.pop_front()) {
      while (waiting_.empty()) wait(arrived_);
      wait(interval_);
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      sc_time delay;
      to_memory->nb_transport_fw(*waiting_.front(), phase, delay);
      route_back(*waiting_.front(), phase, delay);
    }
  }

  sc_time interval_;
  std::deque<Payload*> waiting_;
  std::map<const Payload*, int> sources_;
  sc_core::sc_event arrived_;
};

}  // namespace fiber::embed::test
