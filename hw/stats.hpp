// What the timed SM counts. `stats.cpp` gives each counter its report key and meaning.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace fiber::hw {

struct Stats {
  std::uint64_t cycles = 0;
  std::uint64_t warp_instructions = 0;
  std::uint64_t multiply_adds = 0;
  std::uint64_t tensor_active_cycles = 0;
};

struct Counter {
  std::string_view group;  ///< the report object that holds it: "" (the top), "stalls" or "fiber"
  std::string_view key;
  std::string_view meaning;
  std::uint64_t value = 0;
};

/// Every counter, in report order. This is their only declaration.
std::vector<Counter> counters_of(const Stats& stats);

/// Nsight Compute's figure: the share of cycles in which the tensor pipes are active.
double tensor_active_pct(const Stats& stats);

/// Useful multiply-adds as a share of the SM's dense peak.
double tensor_utilisation_pct(const Stats& stats, unsigned peak_fma);

}  // namespace fiber::hw
