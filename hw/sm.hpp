#pragma once

#include <exception>
#include <memory>
#include <systemc>
#include <tlm>

#include "hw/simulate.hpp"

namespace fiber::hw {

/// One SM, which runs its share of a grid from time 0. One self-timed method steps its units in a fixed order
/// and skips the cycles in which nothing can happen.
class Sm : public sc_core::sc_module {
 public:
  /// To L2: the non-blocking base protocol, at most one line a transaction. The target accounts for time.
  tlm::tlm_initiator_socket<> memory{"memory"};

  SC_HAS_PROCESS(Sm);
  /// `config` and `grid` must outlive it. Throws InputError if the machine cannot run the kernel.
  Sm(const sc_core::sc_module_name& name, const config::Config& config, exec::Grid& grid,
     const SimulationOptions& options = {});
  ~Sm() override;

  /// It has faulted, or its CTAs have ended and memory has answered all their requests.
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] const sc_core::sc_event& stopped_event() const { return stopped_event_; }

  /// Once it has stopped. Throws the KernelFault that stopped the SM, if one did.
  [[nodiscard]] const SimulationResult& result() const;

 private:
  struct Parts;

  void tick();
  void wake_at(Cycle cycle);

  sc_core::sc_event tick_;
  sc_core::sc_event stopped_event_;
  bool stopped_ = false;
  SimulationResult result_;
  std::exception_ptr fault_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fiber::hw
