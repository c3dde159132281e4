// Which wefts can run which code.
#pragma once

#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// The code from one SETFIBERNUM to the next. A block can be in several phases.
struct Phase {
  unsigned opener = 0;         ///< the block that ends with its SETFIBERNUM; the next block is its first
  std::vector<BitSet> blocks;  ///< that each of its wefts can reach
};

/// The blocks that can run before any SETFIBERNUM.
BitSet launch_blocks(const Function& function);

std::vector<Phase> phases_of(const Function& function);

/// Whether it reads threadIdx or blockDim, which a SETFIBERNUM makes meaningless.
bool reads_launch_shape(const Op& op);

}  // namespace fiber::compiler
