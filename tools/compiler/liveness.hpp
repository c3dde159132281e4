#pragma once

#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// The registers that some path has written and some path will read, at the edges of each block.
struct Liveness {
  explicit Liveness(const Function& function);

  std::vector<BitSet> in;
  std::vector<BitSet> out;
};

/// Turns what is live after `op` into what is live before it.
void step_back(const Op& op, BitSet& live);

/// The most vector registers that are live at once in `ops`, after which `live` are.
unsigned pressure_of(const Function& function, const std::vector<Op>& ops, BitSet live);

/// Finds the guarded instructions whose destinations' old values nothing can read: all readers have the same
/// guard, or a write under the opposite guard follows. Without this, such registers would seem live far back.
void find_guarded_kills(Function& function);

}  // namespace fiber::compiler
