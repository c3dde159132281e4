#include <algorithm>
#include <span>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// Whether `op` gives the same in place of the copy at the end of `between`, and is needed by nothing on the
/// way.
bool can_sink(const Op& op, std::span<const Op> between) {
  return std::ranges::none_of(between, [&](const Op& other) {
    const auto is_changed = [&](const Run& run) {
      return run.file == File::kShared && may_change(other, run);
    };
    return op.conflicts_with(other) || other.op_class() == isa::OpClass::kBranch ||
           std::ranges::any_of(op.runs(), is_changed);
  });
}

/// Puts the instruction that computes a copy's source in the copy's place. Returns whether it did.
bool fold_write(std::vector<Op>& ops, std::size_t copy, const BitSet& live_after) {
  const isa::OperandText* source = ops[copy].copied();
  if (source == nullptr || !ops[copy].writes_pool() || ops[copy].guarded() || ops[copy].reads().size() != 1 ||
      live_after.contains(source->index)) {
    return false;
  }
  const std::optional<std::size_t> at = last_writer(ops, copy, source->index);
  if (!at) return false;
  const Op& producer = ops[*at];
  if (!producer.pure() || !producer.fixed_latency() || producer.guarded() || producer.writes().size() != 1 ||
      !can_sink(producer, std::span(ops).subspan(*at + 1, copy - *at - 1))) {
    return false;
  }
  const Run& result = *std::ranges::find_if(producer.runs(), &Run::written);
  std::optional<Op> folded = with_shared_operand(producer, result, ops[copy].operand(0).index);
  if (!folded) return false;
  ops[copy] = *std::move(folded);
  ops.erase(ops.begin() + static_cast<std::ptrdiff_t>(*at));
  return true;
}

}  // namespace

void fold_writes(Function& function) {
  const Liveness liveness(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    std::vector<Op>& ops = function.blocks[b].ops;
    BitSet live = liveness.out[b];
    for (std::size_t i = ops.size(); i-- > 0;) {
      // A fold leaves the new instruction at i - 1, where it is looked at in its turn.
      if (!fold_write(ops, i, live)) step_back(ops[i], live);
    }
  }
}

}  // namespace fiber::compiler
