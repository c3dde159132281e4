// What a page or a trace sees of a timed run (docs/seeing.md).
#pragma once

#include <optional>

#include "hw/fiber/contracts.hpp"
#include "hw/stats.hpp"

namespace fiber::exec {
struct BusyBits;
struct Effects;
}  // namespace fiber::exec

namespace fiber::hw {

struct WeftContext;

/// Watches the timed SM, and changes nothing. Each call is about the cycle of the last `cycle_begins`.
class Probe {
 public:
  virtual ~Probe() = default;

  /// Before cycle 0. A grid whose CTAs turn out to wait for one another is timed anew, and this comes again.
  /// What it is given stays up to date, and lasts until `run_ends` has returned.
  virtual void run_begins(const Stats& stats) = 0;
  /// `simulate` makes these two calls, before the first cycle and after the last, even one that faults.
  virtual void memory_is(const MemoryUse& use) = 0;
  virtual void run_ends() = 0;

  /// Cycles in which nothing happens are left out.
  virtual void cycle_begins(Cycle now) = 0;

  /// From this cycle on, the weft's cycles go to `reason` and to instruction `context.stalled_at`; with no
  /// reason, to nothing. A call may repeat the last, and a later one in the same cycle replaces it.
  virtual void weft_is(const WeftContext& context, std::optional<Stall> reason) = 0;
  /// After the instruction has run.
  virtual void issued(const WeftContext& context, unsigned pc, const exec::Effects& effects) = 0;
  /// See `Stats::use`.
  virtual void used(const Use& use) = 0;

  virtual void arbitrated(const Arbiter::In& in, const Arbiter::Out& out) = 0;
  /// A DEPBAR.SET, issued in cycle `issued_at`, shows from the next cycle.
  virtual void set_lands(const WeftContext& setter, unsigned pc, const exec::BusyBits& bits,
                         Cycle issued_at) = 0;
  /// The wait in `waiter.blocked_on` is over.
  virtual void wait_passes(const WeftContext& waiter) = 0;
};

}  // namespace fiber::hw
