// Constrained-random benches. Each drives one unit's model within the caller's duties, shows every cycle to
// the unit's twin, and counts the corner cases that it reached.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hw/fiber/twin.hpp"

namespace fiber::cosim {

struct Corner {
  std::string_view name;
  std::uint64_t hits = 0;
};

/// A bench's first cycles depend on the config and the seed alone, so a shorter run replays a longer one.
struct Bench {
  const config::Config& config;
  hw::TwinFactory& twins;
  std::uint64_t seed = 0;
  Cycle cycles = 0;
};

std::vector<Corner> run_bench(std::string_view unit, const Bench& bench);

}  // namespace fiber::cosim
