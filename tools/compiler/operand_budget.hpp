// Which V operands one instruction can have.
//
// The encoding has 13 spare bits. Each of the sources A, B and C takes 4, and so reaches every register; the
// destination takes 1, and reaches V255. None is left for a register in brackets, or for a fourth source. The
// assembler has the last word on these. Remote sources must also fit the staging buffer together, which is
// for fit_operands to see to.
#pragma once

#include <optional>
#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// The instruction with V`number` in place of one of its runs, if that can be encoded.
std::optional<Op> with_shared_operand(const Op& op, const Run& run, unsigned number);

/// The instruction with the registers from `first` on in place of a V source.
Op with_local_operand(const Op& op, const Run& source, Register first);

/// Appends to `ops` the moves of a V source of `reader` to new registers, and returns the first of those.
Register copy_source(Function& function, const Op& reader, const Run& source, std::vector<Op>& ops);

std::vector<Run> shared_sources(const Op& op);

}  // namespace fiber::compiler
