// What the passes that move pool accesses within a block have in common.
#pragma once

#include <span>
#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// The operand C of a matrix instruction.
inline constexpr unsigned kSumsOperand = 3;

inline bool is_matrix(const Op& op) { return op.op_class() == isa::OpClass::kMatrix; }
inline bool multiplies_from_pool(const Op& op) { return is_matrix(op) && op.reads_pool(); }

/// Whether it computes registers, the pool's among them, from registers and constants alone.
bool computes(const Op& op);

/// Whether pool accesses must stay on their side of it: it may wait for other wefts or for asynchronous work,
/// let them go on, move the view, or change the active lanes.
bool bounds_pool(const Op& op);

/// Whether any V register may give something else after it than before it. A mere wait does not do that.
bool ends_reads(const Op& op);

/// Whether reading `shared` after the instruction may give something else than before it.
bool may_change(const Op& op, const Run& shared);

/// The longest runs of instructions of which none bounds the pool.
std::vector<std::span<Op>> stretches_of(std::vector<Op>& ops);

/// For each instruction, earlier ones that it must follow for the sake of a register, V registers included.
/// What follows from these is left out.
std::vector<std::vector<unsigned>> register_dependences(std::span<const Op> ops);

/// The instructions at those indices.
std::vector<Op> in_order(std::span<const Op> ops, const std::vector<unsigned>& order);

/// Replaces a block's instructions, after which `live` are, unless that takes more than `extra` more
/// registers.
void replace_if_it_fits(const Function& function, std::vector<Op>& ops, std::vector<Op> candidate,
                        const BitSet& live, unsigned extra);

}  // namespace fiber::compiler
