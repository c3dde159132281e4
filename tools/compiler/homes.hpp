// Where values wait while a SETFIBERNUM moves the windows.
#pragma once

#include <vector>

#include "tools/compiler/function.hpp"
#include "tools/compiler/register_map.hpp"

namespace fiber::compiler {

/// A slot for each of some values: one for the whole CTA, or one for each fiber of some wefts. It lies
/// outside every window, so a weft that fills or empties its own slots disturbs no other.
struct Home {
  std::vector<Register> values;
  KeptMap place;
  unsigned offset = 0;  ///< within the kernel's added shared memory, if it has no registers

  [[nodiscard]] bool per_fiber() const { return place.wefts != 0; }
  /// What it takes, in one place or the other.
  [[nodiscard]] unsigned registers() const;
  [[nodiscard]] unsigned shared_bytes() const;
};

/// Instructions that put those of the home's values that are in `wanted` there. They may change the view.
std::vector<Op> save_to(const Home& home, const BitSet& wanted, Function& function, const OpMaker& make);
/// Instructions that fetch them. A weft that has no slots gets zeros.
std::vector<Op> restore_from(const Home& home, const BitSet& wanted, Function& function, const OpMaker& make);

}  // namespace fiber::compiler
