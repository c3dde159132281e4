#pragma once

#include <tlm>

#include "hw/clock.hpp"
#include "hw/memory/l2_timing.hpp"

namespace fiber::hw {

/// L2 and DRAM as one SM sees them. It times transactions of the base protocol and holds no data. Writes are
/// held off by a late END_REQ, and reads by a late BEGIN_RESP. That is announced in the next delta cycle,
/// with its delay, so responses may overtake one another and the SM may run ahead of SystemC's time.
class L2 : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  tlm::tlm_target_socket<> socket{"socket"};

  SC_HAS_PROCESS(L2);
  L2(const sc_core::sc_module_name& name, const config::Config& config, const GridLoad& load = {});

  [[nodiscard]] Cycle shortest_latency() const { return static_cast<Cycle>(timing_.shortest_latency()); }
  [[nodiscard]] double dram_bytes() const { return timing_.dram_bytes(); }
  [[nodiscard]] const MemoryUse& use() const { return timing_.use(); }

 private:
  struct Pending {
    Cycle due = 0;
    tlm::tlm_generic_payload* payload = nullptr;
  };

  L2Timing::Timing time(tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);
  [[nodiscard]] sc_core::sc_time until(double cycle) const;
  void respond();

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }

  L2Timing timing_;
  Clock clock_;
  Ring<Pending> pending_;
  bool response_open_ = false;
  sc_core::sc_event response_due_;
};

}  // namespace fiber::hw
