#pragma once

#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// A function's control flow by instruction, in the order of the listing. Valid until a block changes its
/// length.
struct InstructionGraph {
  explicit InstructionGraph(Function& function);

  std::vector<Op*> ops;
  std::vector<std::vector<unsigned>> successors;
  std::vector<std::vector<unsigned>> predecessors;
};

}  // namespace fiber::compiler
