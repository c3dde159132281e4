// A machine. `keys.cpp` gives each field its key, unit, range and meaning.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "models/isa/listing.hpp"

namespace fiber::config {

enum class SchedulerPolicy : std::uint8_t { kGreedyYoungest, kGreedyOldest, kRoundRobin };

struct Chip {
  isa::Architecture architecture = isa::Architecture::kSm80;
  unsigned sms = 0;
  unsigned clock_mhz = 0;
  double die_mm2 = 0;
  double power_w = 0;
};

struct Scheduler {
  SchedulerPolicy policy = SchedulerPolicy::kGreedyYoungest;
  unsigned warps = 0;
  unsigned ctas = 0;
};

struct Tensor {
  unsigned peak_fma = 0;
};

struct Fiber {
  bool enabled = false;
  unsigned wefts = 0;
  unsigned setfibernum_cycles = 0;
  unsigned crossbar_latency = 0;
  unsigned starvation_limit = 0;
  unsigned staging_entries = 0;
  unsigned lookahead = 0;
  unsigned set_latency = 0;
};

struct Config {
  std::string name;
  /// Where each key's value comes from: a publication, a measurement, or the user's file or `--set`.
  std::map<std::string, std::string> sources;

  Chip chip;
  Scheduler scheduler;
  Tensor tensor;
  Fiber fiber;
};

}  // namespace fiber::config
