#include "tools/compiler/pool_order.hpp"

#include <algorithm>

namespace fiber::compiler {

bool signals(const Op& op) {
  using isa::OpClass;
  return op.op_class() == OpClass::kBitSet || op.op_class() == OpClass::kBarrier ||
         op.op_class() == OpClass::kFence;
}

bool may_change(const Op& op, const Run& shared) {
  // Past a branch, even one that goes nowhere such as WARPSYNC, other lanes may be active.
  return signals(op) || op.decoded().sets_base || op.op_class() == isa::OpClass::kBranch ||
         std::ranges::any_of(op.runs(), [&](const Run& run) { return run.written && run.overlaps(shared); });
}

std::optional<std::size_t> last_writer(const std::vector<Op>& ops, std::size_t end, Register reg) {
  for (std::size_t at = end; at-- > 0;) {
    if (ops[at].writes(reg)) return at;
  }
  return std::nullopt;
}

void move_op(std::vector<Op>& ops, std::size_t from, std::size_t to) {
  const auto at = [&](std::size_t i) { return ops.begin() + static_cast<std::ptrdiff_t>(i); };
  if (from < to) {
    std::rotate(at(from), at(from + 1), at(to + 1));
  } else {
    std::rotate(at(to), at(from), at(from + 1));
  }
}

std::optional<Op> with_shared_operand(const Op& op, const Run& run, unsigned number) {
  isa::Statement text = op.text();
  text.operands[run.operand].kind = isa::OperandKind::kSharedRegister;
  text.operands[run.operand].index = static_cast<std::uint16_t>(number);
  std::optional<Op> result =
      number % run.width == 0 ? Op::try_make(op.architecture(), std::move(text)) : std::nullopt;
  if (result) result->set_kills(op.kills());
  return result;
}

}  // namespace fiber::compiler
