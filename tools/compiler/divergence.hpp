#pragma once

#include <set>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// Where the lanes of a weft may differ. Lanes that have exited do not count. Valid until a block changes.
struct Divergence {
  explicit Divergence(const Function& function);

  BitSet diverged;  ///< blocks that a weft may enter with only some of its lanes
  /// Those, and the blocks that all lanes come to but perhaps in turns. A BSYNC is no promise: ptxas may
  /// leave it out, and it does not wait for lanes that yielded.
  BitSet apart;
  std::set<const Op*> varying_guards;   ///< instructions whose guard may differ between lanes
  std::set<const Op*> varying_sources;  ///< likewise, for a source
};

/// Whether all live lanes leave it together, if all come to it.
bool gathers(const Op& op);
/// Whether another path of the weft may run between it and the next instruction.
bool may_switch_paths(const Op& op);

}  // namespace fiber::compiler
