// To ptxas, every fragment from the pool is a load that takes registers. To save those it puts off global
// loads, often to the end of the matrix instructions that were meant to hide them.
#include <algorithm>
#include <numeric>

#include "tools/compiler/latencies.hpp"
#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// Of matrix work, between a load and its first reader: about the latency of L2.
constexpr unsigned kHeadStart = 300;

bool is_global_load(const Op& op) { return op.opcode() == "LDG" && !op.has("STRONG") && !op.names_pool(); }

bool moves_with_loads(const Op& op) {
  return is_global_load(op) || (op.pure() && op.fixed_latency() && !is_matrix(op) && !op.reads_pool());
}

/// For each instruction, the first of the block that it may follow at once.
std::vector<unsigned> earliest_places(const std::vector<Op>& ops,
                                      const std::vector<std::vector<unsigned>>& dependences) {
  std::vector<unsigned> earliest(ops.size());
  unsigned last_branch = 0;
  unsigned last_effect = 0;
  for (unsigned i = 0; i < ops.size(); ++i) {
    const Op& op = ops[i];
    // Nothing changes what a .CONSTANT load gives.
    unsigned place = is_global_load(op) && !op.has("CONSTANT") ? last_effect : last_branch;
    for (const unsigned earlier : dependences[i]) {
      // What waits for a load stays, and so holds up nothing sooner than it did.
      place = std::max(place, ops[earlier].fixed_latency() ? earliest[earlier] : i);
    }
    earliest[i] = moves_with_loads(op) ? place : i;
    if (op.op_class() == isa::OpClass::kBranch) last_branch = i;
    if (!computes(op) && (op.op_class() != isa::OpClass::kLoad || op.has("STRONG"))) last_effect = i;
  }
  return earliest;
}

std::vector<Op> with_early_loads(const std::vector<Op>& ops) {
  const std::vector<std::vector<unsigned>> dependences = register_dependences(ops);
  const std::vector<unsigned> earliest = earliest_places(ops, dependences);
  std::vector<unsigned> cycles{0};  // of the matrix work before each instruction
  for (const Op& op : ops) cycles.push_back(cycles.back() + (is_matrix(op) ? issue_interval(op, op) : 0));
  std::vector<unsigned> order(ops.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<unsigned> places = order;
  std::vector<unsigned> first_user(ops.size(), ops.size());
  for (unsigned i = ops.size(); i-- > 0;) {
    if (is_global_load(ops[i])) {
      // Before the first matrix instruction, it would be in no shadow.
      const unsigned due = std::max(cycles[first_user[i]], kHeadStart + 1) - kHeadStart;
      const auto wanted = static_cast<unsigned>(std::ranges::lower_bound(cycles, due) - cycles.begin());
      places[i] = std::min(places[i], std::max(wanted, earliest[i]));
    }
    for (const unsigned earlier : dependences[i]) {
      first_user[earlier] = i;
      places[earlier] = std::min(places[earlier], places[i]);
    }
  }
  std::ranges::stable_sort(order, {}, [&](unsigned i) { return places[i]; });
  return in_order(ops, order);
}

}  // namespace

void hoist_loads(Function& function, unsigned spare_registers) {
  const Liveness liveness(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    std::vector<Op>& ops = function.blocks[b].ops;
    if (std::ranges::any_of(ops, multiplies_from_pool) && std::ranges::any_of(ops, is_global_load))
      replace_if_it_fits(function, ops, with_early_loads(ops), liveness.out[b], spare_registers);
  }
}

}  // namespace fiber::compiler
