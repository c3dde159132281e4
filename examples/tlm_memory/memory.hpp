#pragma once

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include "storage.hpp"

namespace tlm_memory {

/// A pipelined memory: it takes a request every `interval`, and answers each after `latency`.
class Memory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Memory> socket{"socket"};

  SC_HAS_PROCESS(Memory);
  Memory(const sc_core::sc_module_name& name, Storage& storage, const sc_core::sc_time& interval,
         const sc_core::sc_time& latency)
      : sc_module(name), storage_(storage), interval_(interval), latency_(latency) {
    socket.register_nb_transport_fw(this, &Memory::transport);
    SC_METHOD(respond);
    sensitive << due_.get_event() << response_ended_;
  }

 private:
  tlm::tlm_sync_enum transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) {
      responding_ = false;
      response_ended_.notify(delay);
      return tlm::TLM_COMPLETED;
    }
    if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
    storage_.access(payload);
    payload.acquire();
    delay += interval_;
    due_.notify(payload, delay + latency_);
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void respond() {
    while (!responding_) {
      tlm::tlm_generic_payload* payload = due_.get_next_transaction();
      if (payload == nullptr) return;
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_core::sc_time delay;
      responding_ = socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED;
      payload->release();
    }
  }

  Storage& storage_;
  sc_core::sc_time interval_;
  sc_core::sc_time latency_;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> due_{"due"};
  sc_core::sc_event response_ended_;
  bool responding_ = false;
};

}  // namespace tlm_memory
