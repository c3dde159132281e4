// A launch of one CTA on a chip whose other SMs are busy with the like.
#pragma once

#include <string>
#include <vector>

#include "models/launch/launch.hpp"

namespace fiber::launch {

/// Throws InputError for a larger grid. `remedy` is what the user should drop.
inline void check_busy_chip(const Launch& launch, const std::string& remedy) {
  if (launch.grid.count() == 1) return;
  throw InputError(launch.grid_place, "grid has " + std::to_string(launch.grid.count()) +
                                          " CTAs, but a busy chip is for a grid of one\n"
                                          "  hint: a larger grid brings its own load; drop " +
                                          remedy);
}

/// For each buffer, the SMs that use it. Never empty, which would mean an idle chip.
inline std::vector<double> busy_chip_sharers(const Launch& launch) {
  std::vector<double> sharers;
  for (const Buffer& buffer : launch.buffers) sharers.push_back(buffer.sharers);
  if (sharers.empty()) sharers = {1};
  return sharers;
}

}  // namespace fiber::launch
