#pragma once

#include <systemc>

#include "models/base/lanes.hpp"

namespace fiber::hw {

/// Converts between SM cycles and SystemC time. There is no sc_clock: nothing toggles.
class Clock {
 public:
  explicit Clock(unsigned mhz) : period_(sc_core::sc_time(1e6 / mhz, sc_core::SC_PS).value()) {}

  [[nodiscard]] sc_core::sc_time start_of(Cycle cycle) const {
    return sc_core::sc_time::from_value(cycle * period_);
  }
  [[nodiscard]] Cycle cycle_at(const sc_core::sc_time& time) const { return time.value() / period_; }

 private:
  sc_core::sc_time::value_type period_;
};

}  // namespace fiber::hw
