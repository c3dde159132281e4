#pragma once

#include <vector>

#include "models/base/lanes.hpp"
#include "models/config/config.hpp"

namespace fiber::hw {

/// A subpartition's instruction cache, with its stream prefetcher, and its constant cache. The kernel has run
/// before, so its first lines start in the instruction cache, and the level behind always hits.
class Fetch {
 public:
  static constexpr unsigned kInstructionsPerLine = 8;

  Fetch(const config::Config& config, std::size_t instructions);

  /// When the instruction at `pc` can issue, if a weft turns to its line in cycle `now`.
  Cycle instruction_ready(unsigned pc, Cycle now);

  /// When a line of a constant bank can be read. Lines are never evicted.
  Cycle constant_ready(unsigned line, Cycle now);

 private:
  unsigned& victim_for(unsigned line);
  void request(unsigned line, Cycle now);

  config::InstructionFetch params_;
  unsigned constant_miss_latency_;
  std::vector<Cycle> arrival_;  ///< by line; kNever if it is not in the cache
  std::vector<unsigned> resident_;
  std::uint32_t victim_seed_ = 1;
  Cycle link_free_at_ = 0;
  std::vector<Cycle> constant_arrival_;
};

}  // namespace fiber::hw
