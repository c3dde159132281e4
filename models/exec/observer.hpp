// What the checkers see of a run, with or without time (docs/check.md).
#pragma once

#include <cstdint>
#include <memory>

#include "models/exec/synchronisation.hpp"

namespace fiber::exec {

/// One instruction of one weft.
struct Step {
  const Weft& weft;
  const isa::Instruction& instruction;
  unsigned pc = 0;
  LaneMask active = 0;  ///< the lanes that came to it
  LaneMask lanes = 0;   ///< those of them whose guard is true; may be none
};

/// Sees one CTA, and changes nothing. Any call may throw KernelFault.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// Before the instruction runs, so its operands may yet prove to be out of bounds.
  virtual void issuing(const Step& /*step*/) {}
  virtual void executed(const Step& /*step*/, const Effects& /*effects*/) {}

  /// A DEPBAR.WAIT is over.
  virtual void wait_passed(unsigned /*weft*/, unsigned /*pc*/, const BusyBits& /*bits*/) {}
  /// With `of_all`, the barrier has no count, and so has also waited for every weft that has exited.
  virtual void barrier_completed(unsigned /*id*/, const WeftSet& /*freed*/, bool /*of_all*/) {}
  /// A SETFIBERNUM has taken effect. `woken` are the wefts that were parked or had exited.
  virtual void resized(unsigned /*pc*/, const WeftSet& /*woken*/) {}

  /// An arrival or a count of bytes, from an instruction that is running or from a copy that lands.
  virtual void mbarrier_updated(std::uint32_t /*address*/, const Origin& /*origin*/, bool /*ends_phase*/) {}
  /// A test that had failed has been repeated, and has passed.
  virtual void phase_passed(unsigned /*weft*/, std::uint32_t /*address*/) {}
};

class ObserverFactory {
 public:
  ObserverFactory() = default;
  ObserverFactory(const ObserverFactory&) = delete;
  ObserverFactory& operator=(const ObserverFactory&) = delete;
  virtual ~ObserverFactory() = default;

  /// For a CTA that is being launched. Both outlive the observer's last call.
  virtual std::unique_ptr<Observer> observe(const Machine& machine, const Cta& cta) = 0;
};

}  // namespace fiber::exec
