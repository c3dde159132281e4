// What the passes that move pool accesses within a block have in common.
#pragma once

#include <optional>
#include <vector>

#include "tools/compiler/op.hpp"

namespace fiber::compiler {

/// Whether it may let other wefts go on: a set, a barrier or a fence.
bool signals(const Op& op);

/// Whether reading `shared` after the instruction may give something else than before it.
bool may_change(const Op& op, const Run& shared);

/// The last instruction before `end` that writes the register.
std::optional<std::size_t> last_writer(const std::vector<Op>& ops, std::size_t end, Register reg);

/// Moves an instruction so that it has the index `to`. The others keep their order.
void move_op(std::vector<Op>& ops, std::size_t from, std::size_t to);

/// The instruction with V`number` in place of one of its runs, if the machine has that form.
std::optional<Op> with_shared_operand(const Op& op, const Run& run, unsigned number);

}  // namespace fiber::compiler
