#pragma once

#include <optional>
#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// For each block, the first other block that all its paths to the kernel's end go through, if there is one.
/// A guarded EXIT is an end only of a loop that has no other.
std::vector<std::optional<unsigned>> post_dominators(const Function& function);

}  // namespace fiber::compiler
