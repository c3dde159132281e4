#pragma once

#include <tlm>

#include "hw/clock.hpp"
#include "hw/ring.hpp"
#include "models/config/config.hpp"

namespace fiber::hw {

/// L2 as one SM sees it when its data is resident: a latency, and a link of limited bandwidth each way. It
/// times transactions of the base protocol and holds no data. Writes are held off by a late END_REQ, reads by
/// a late BEGIN_RESP.
class L2 : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  tlm::tlm_target_socket<> socket{"socket"};

  SC_HAS_PROCESS(L2);
  L2(const sc_core::sc_module_name& name, const config::Config& config);

 private:
  struct Pending {
    tlm::tlm_generic_payload* payload = nullptr;
    sc_core::sc_time due;
  };
  struct Timing {
    sc_core::sc_time accepted;
    sc_core::sc_time answered;
  };

  Timing time(tlm::tlm_generic_payload& payload, const sc_core::sc_time& arrival);
  void respond();
  void schedule_response();

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }

  config::L2 params_;
  sc_core::sc_time period_;
  sc_core::sc_time request_link_free_;
  sc_core::sc_time response_link_free_;
  Ring<Pending> pending_;
  bool response_open_ = false;
  sc_core::sc_event response_due_;
};

}  // namespace fiber::hw
