#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fiber::check {

/// What a run has been checked for, and how much of it there was.
struct Summary {
  std::vector<std::string> checks;
  std::uint64_t ctas = 0;
  std::uint64_t warp_instructions = 0;
};

}  // namespace fiber::check
