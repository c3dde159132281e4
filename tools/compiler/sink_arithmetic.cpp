#include <algorithm>
#include <numeric>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// Sets cut the block into stretches. Arithmetic goes to the last stretch that
/// its users allow, and keeps its order there.
std::vector<Op> sunk(const std::vector<Op>& ops) {
  std::vector<unsigned> stretch(ops.size());
  for (std::size_t i = 1; i < ops.size(); ++i) {
    stretch[i] = stretch[i - 1] + (ops[i - 1].op_class() == isa::OpClass::kBitSet ? 1 : 0);
  }
  const std::vector<std::vector<unsigned>> dependences = register_dependences(ops);
  constexpr unsigned kAny = ~0U;
  std::vector<unsigned> latest(ops.size(), kAny);
  unsigned next_branch = kAny;
  for (std::size_t i = ops.size(); i-- > 0;) {
    const Op& op = ops[i];
    const bool may_sink = op.pure() && op.fixed_latency() && !op.reads_pool() && !is_matrix(op);
    if (const unsigned last = std::min(latest[i], next_branch); may_sink && last != kAny) stretch[i] = last;
    for (const unsigned earlier : dependences[i]) latest[earlier] = std::min(latest[earlier], stretch[i]);
    if (ends_block(op) || op.op_class() == isa::OpClass::kBranch) next_branch = stretch[i];
  }
  std::vector<unsigned> order(ops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](unsigned i) { return stretch[i]; });
  return in_order(ops, order);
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
