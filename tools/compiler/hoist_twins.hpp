#pragma once

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// Moves above a branch the arithmetic that both its sides do. ptxas copies a loop's step into the sides of a
/// divergent `if`, and the counter would then seem to differ between lanes.
void hoist_twins(Function& function);

}  // namespace fiber::compiler
