// Runs an instruction on other values than its weft holds, to learn what its results depend on.
#pragma once

#include "models/control/profile.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

/// One register of any file, as a weft names it.
struct Name {
  control::File file = control::File::kVector;
  unsigned index = 0;
};

/// Which of the SM's registers an R or a V is.
unsigned address_of(const exec::Weft& weft, Name name);

/// A uniform register has its value in every lane, and a predicate is 0 or 1.
Lanes value_of(const exec::Machine& machine, const exec::Weft& weft, Name name);

/// Whether all that the instruction does is to write registers, with values that follow from registers.
bool only_computes(const control::Profile& op);

class Trial {
 public:
  explicit Trial(const exec::Machine& machine) : machine_(machine) {}

  /// Starts from the weft's scalar state. Its vector registers are as the caller sets them.
  void begin(const exec::Step& step);
  void set(Name name, const Lanes& value);
  /// False if the instruction faults.
  [[nodiscard]] bool run(const exec::Step& step);
  [[nodiscard]] Lanes get(Name name) const { return value_of(machine_, weft_, name); }

 private:
  exec::Machine machine_;
  exec::Cta cta_;
  exec::Weft weft_;
  exec::Effects effects_;
};

}  // namespace fiber::check
