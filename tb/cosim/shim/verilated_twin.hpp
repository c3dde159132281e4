// All that the program knows of a twin's shared object.
#pragma once

#include <cstdint>

namespace fiber::cosim {

/// One instance of a Verilated unit, just out of reset. Its ports are words, laid out as ports.hpp says.
class VerilatedTwin {
 public:
  virtual ~VerilatedTwin() = default;

  virtual std::uint32_t* inputs() = 0;
  virtual const std::uint32_t* outputs() = 0;

  /// Ends the last cycle with a clock edge, and settles the next on `inputs()`. Returns a line for each
  /// assertion that failed at that edge; the text lasts until the next step.
  virtual const char* step() = 0;
};

}  // namespace fiber::cosim

/// `vcd_path` is used only by a twin that was built to trace.
extern "C" [[gnu::visibility("default")]] fiber::cosim::VerilatedTwin* fiber_make_twin(const char* vcd_path);
