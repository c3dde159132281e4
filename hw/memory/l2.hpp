#pragma once

#include <queue>
#include <tlm>
#include <vector>

#include "hw/clock.hpp"
#include "hw/memory/l2_timing.hpp"

namespace fiber::hw {

/// L2 and DRAM as one SM sees them. It times transactions of the base protocol and holds no data. Writes are
/// held off by a late END_REQ, reads by a late BEGIN_RESP, and responses may overtake one another.
class L2 : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  tlm::tlm_target_socket<> socket{"socket"};

  SC_HAS_PROCESS(L2);
  L2(const sc_core::sc_module_name& name, const config::Config& config, const GridLoad& load = {});

  [[nodiscard]] double dram_bytes() const { return timing_.dram_bytes(); }
  [[nodiscard]] const MemoryUse& use() const { return timing_.use(); }

 private:
  struct Pending {
    Cycle due = 0;
    std::uint64_t number = 0;  ///< breaks ties
    tlm::tlm_generic_payload* payload = nullptr;

    bool operator>(const Pending& other) const {
      return due != other.due ? due > other.due : number > other.number;
    }
  };

  L2Timing::Timing time(tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);
  [[nodiscard]] sc_core::sc_time until(double cycle) const;
  void respond();
  void schedule_response();

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }

  L2Timing timing_;
  Clock clock_;
  std::priority_queue<Pending, std::vector<Pending>, std::greater<>> pending_;
  std::uint64_t requests_ = 0;
  bool response_open_ = false;
  sc_core::sc_event response_due_;
};

}  // namespace fiber::hw
