#pragma once

#include <set>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// Where the lanes of a weft may differ. Lanes that have exited do not count. Valid until a block changes.
struct Divergence {
  explicit Divergence(const Function& function);

  BitSet diverged;                      ///< blocks that a weft may enter with only some of its lanes
  std::set<const Op*> varying_guards;   ///< instructions whose guard may differ between lanes
  std::set<const Op*> varying_sources;  ///< likewise, for a source
};

}  // namespace fiber::compiler
