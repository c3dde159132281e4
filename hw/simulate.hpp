#pragma once

#include <cstdint>

#include "hw/stats.hpp"
#include "models/base/lanes.hpp"
#include "models/config/config.hpp"
#include "models/exec/grid.hpp"

namespace fiber::hw {

class TwinFactory;

struct SimulationOptions {
  Cycle max_cycles = 0;          ///< 0: no limit
  TwinFactory* twins = nullptr;  ///< if given, FIBER's units are shown to their twins in every cycle
};

struct SimulationResult {
  Stats stats;
  /// The CTAs that the timed SM ran. With fewer than the grid has, `stats` describes the busiest SM, and
  /// its cycles are an estimate for the chip.
  std::uint64_t timed_ctas = 0;
};

/// Runs the grid on an SM bound to our L2, and leaves all its outputs in `grid.memory`.
/// Throws InputError if the machine cannot run it, and KernelFault.
SimulationResult simulate(const config::Config& config, exec::Grid& grid,
                          const SimulationOptions& options = {});

}  // namespace fiber::hw
