// A static check that a kernel's control bits are as strong as hardware needs.
//
// The model computes results when an instruction issues, so weak bits would not make its outputs wrong. They
// would only make a kernel look faster than it is.
#pragma once

#include <string>
#include <vector>

#include "models/exec/program.hpp"

namespace fiber::compiler {

struct ControlFault {
  unsigned earlier = 0;  ///< indices of instructions
  unsigned later = 0;
  std::string cause;  ///< with both instructions and their lines
};

/// Follows every path from every instruction. Lists the first fault that each is the earlier one of.
std::vector<ControlFault> check_control(const exec::Program& program);

}  // namespace fiber::compiler
