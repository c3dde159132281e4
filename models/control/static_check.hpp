// A check of a kernel's control bits along every path, which the compiler runs on all that it writes.
//
// The model computes results when an instruction issues, so weak bits would not make its outputs wrong. They
// would only make a kernel look faster than it is.
#pragma once

#include <string>
#include <vector>

#include "models/exec/program.hpp"

namespace fiber::control {

struct Weakness {
  unsigned earlier = 0;  ///< indices of instructions, which may be the same
  unsigned later = 0;
  std::string cause;  ///< it calls them "the first" and "the second"
};

/// Lists the first weakness that each instruction is the earlier one of.
std::vector<Weakness> check_all_paths(const exec::Program& program);

/// The cause, and a line for each of the instructions.
std::string describe(const Weakness& weakness, const exec::Program& program);

}  // namespace fiber::control
