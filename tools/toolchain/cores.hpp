#pragma once

#include <sched.h>

#include <algorithm>

namespace fiber::toolchain {

/// The cores that this program may use. Under `taskset` or a cluster's scheduler, the host has more.
inline unsigned usable_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return std::max(1, CPU_COUNT(&cores));
}

}  // namespace fiber::toolchain
