#pragma once

#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// For each virtual register, others of its file that it should keep clear of. Lists may have repeats.
struct Interference {
  using Graph = std::vector<std::vector<Register>>;

  explicit Interference(const Function& function);

  Graph live_together;  ///< they cannot share a register
  Graph read_late;      ///< if they share one, the write of one waits until the other has been read
  Graph read_together;  ///< if they share a bank, the instruction that reads them may lose a cycle
};

}  // namespace fiber::compiler
