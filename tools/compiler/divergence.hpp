#pragma once

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// Where the lanes of a weft may differ. Lanes that have exited do not count.
struct Divergence {
  explicit Divergence(const Function& function);

  BitSet varying;   ///< registers whose lanes may hold different values
  BitSet diverged;  ///< blocks that a weft may enter with only some of its lanes

  [[nodiscard]] bool reads_varying(const Op& op) const;
};

}  // namespace fiber::compiler
