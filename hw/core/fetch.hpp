#pragma once

#include <vector>

#include "hw/ring.hpp"
#include "models/base/lanes.hpp"
#include "models/config/config.hpp"

namespace fiber::hw {

/// A subpartition's L0 instruction cache, with its stream prefetcher, and its constant cache. The SM's L1
/// instruction cache behind it always hits.
class Fetch {
 public:
  static constexpr unsigned kInstructionsPerLine = 8;

  Fetch(const config::Config& config, std::size_t instructions);

  /// When the instruction at `pc` can issue, if a weft turns to its line in cycle `now`.
  Cycle instruction_ready(unsigned pc, Cycle now);

  /// When a line of a constant bank can be read. Lines are never evicted.
  Cycle constant_ready(unsigned line, Cycle now);

 private:
  void request(unsigned line, Cycle now);

  config::InstructionFetch params_;
  unsigned constant_miss_latency_;
  std::vector<Cycle> arrival_;  ///< by line; kNever if it is not in the cache
  Ring<unsigned> resident_;     ///< oldest first
  Cycle link_free_at_ = 0;
  std::vector<Cycle> constant_arrival_;
};

}  // namespace fiber::hw
