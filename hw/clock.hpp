#pragma once

#include <algorithm>
#include <systemc>

#include "models/base/lanes.hpp"

namespace fiber::hw {

/// Converts between SM cycles and SystemC time. There is no sc_clock: nothing toggles.
class Clock {
 public:
  explicit Clock(unsigned mhz)
      : period_(sc_core::sc_time(1e6 / mhz, sc_core::SC_PS).value()), last_cycle_(kNever / period_) {}

  /// Stops at the end of SystemC's time, which a large limit on cycles may lie beyond.
  [[nodiscard]] sc_core::sc_time start_of(Cycle cycle) const {
    return sc_core::sc_time::from_value(std::min(cycle, last_cycle_) * period_);
  }
  [[nodiscard]] Cycle cycle_at(const sc_core::sc_time& time) const { return time.value() / period_; }
  [[nodiscard]] Cycle first_cycle_from(const sc_core::sc_time& time) const {
    return time.value() / period_ + (time.value() % period_ != 0 ? 1 : 0);
  }

 private:
  sc_core::sc_time::value_type period_;
  Cycle last_cycle_;
};

}  // namespace fiber::hw
