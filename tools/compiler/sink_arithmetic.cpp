#include <algorithm>
#include <numeric>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

/// Sets cut the block into stretches. Arithmetic goes to the last stretch that
/// its users allow, and keeps its order there.
std::vector<Op> sunk(const std::vector<Op>& ops) {
  std::vector<unsigned> stretch(ops.size());
  for (std::size_t i = 1; i < ops.size(); ++i) {
    stretch[i] = stretch[i - 1] + (ops[i - 1].op_class() == isa::OpClass::kBitSet ? 1 : 0);
  }
  for (std::size_t i = ops.size(); i-- > 0;) {
    const Op& op = ops[i];
    if (!op.pure() || !op.fixed_latency() || op.reads_pool() || op.op_class() == isa::OpClass::kMatrix)
      continue;
    std::optional<unsigned> latest;
    for (std::size_t later = i + 1; later < ops.size(); ++later) {
      if (op.conflicts_with(ops[later]) || ops[later].op_class() == isa::OpClass::kBranch) {
        latest = std::min(latest.value_or(stretch[later]), stretch[later]);
      }
    }
    stretch[i] = latest.value_or(stretch[i]);
  }
  std::vector<std::size_t> order(ops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return stretch[i]; });
  std::vector<Op> result;
  for (const std::size_t i : order) result.push_back(ops[i]);
  return result;
}

}  // namespace

void sink_arithmetic(Function& function) {
  const Liveness liveness(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    std::vector<Op>& ops = function.blocks[b].ops;
    if (std::ranges::count(ops, isa::OpClass::kBitSet, &Op::op_class) == 0) continue;
    std::vector<Op> candidate = sunk(ops);
    if (pressure_of(function, candidate, liveness.out[b]) < pressure_of(function, ops, liveness.out[b])) {
      ops = std::move(candidate);
    }
  }
}

}  // namespace fiber::compiler
