// A unit's hardware as words. It is all that the program knows of a twin's shared object.
#pragma once

#include <cstdint>

namespace fiber::cosim {

/// A line for each assertion that failed. The text lasts until the next step.
struct Failures {
  const char* last_cycle = "";  ///< the unit's own, which fail at the edge that ends a cycle
  const char* this_cycle = "";  ///< its contract's, which is asked as soon as the outputs have settled
};

/// One instance of a unit, just out of reset. Its ports are words, laid out as ports.hpp says.
class Circuit {
 public:
  virtual ~Circuit() = default;

  /// They start at 0, and keep their values from step to step.
  virtual std::uint32_t* inputs() = 0;
  virtual const std::uint32_t* outputs() = 0;

  /// Ends the last cycle with a clock edge, and settles the next on `inputs()`.
  virtual Failures step() = 0;

  /// Whether more steps on the same inputs are known to change nothing, and to fail no assertion.
  [[nodiscard]] virtual bool is_at_rest() const { return false; }

  /// A Verilated circuit writes which of its lines have run, in Verilator's format.
  virtual void write_coverage(const char* /*path*/) {}
};

}  // namespace fiber::cosim

/// `vcd_path` is used only by a twin that was built to trace.
extern "C" [[gnu::visibility("default")]] fiber::cosim::Circuit* fiber_make_twin(const char* vcd_path);
