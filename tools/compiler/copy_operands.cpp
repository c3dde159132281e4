// No order keeps both A and B in the staging buffer. What would be fetched again
// and again is cheaper to copy once.
#include <algorithm>
#include <map>
#include <utility>

#include "models/base/lanes.hpp"
#include "tools/compiler/liveness.hpp"
#include "tools/compiler/operand_budget.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// A fragment that is fetched this often is copied.
constexpr unsigned kFetchesToCopy = 3;

using PoolRun = std::pair<unsigned, unsigned>;  ///< its first V register and its width

/// None for a fragment that the stretch writes.
std::map<PoolRun, unsigned> fetches_in(std::span<const Op> stretch) {
  std::map<PoolRun, unsigned> fetches;
  std::map<unsigned, PoolRun> kept;  // by operand
  BitSet written(kVectorRegisters);
  for (const Op& op : stretch) {
    for (const Run& run : op.runs()) {
      if (run.file != File::kShared) continue;
      const PoolRun fragment{run.index, run.width};
      for (unsigned i = 0; run.written && i < run.width; ++i) written.insert(run.index + i);
      if (is_matrix(op) && std::exchange(kept[run.operand], fragment) != fragment) ++fetches[fragment];
    }
  }
  for (auto& [fragment, count] : fetches) {
    for (unsigned i = 0; i < fragment.second; ++i) count = written.contains(fragment.first + i) ? 0 : count;
  }
  return fetches;
}

/// Appends the stretch to `ops`, with each copy before its first reader.
void append_with_copies(Function& function, std::span<const Op> stretch, std::vector<Op>& ops) {
  std::map<PoolRun, unsigned> fetches = fetches_in(stretch);
  std::map<PoolRun, Register> copies;
  for (Op op : stretch) {
    for (const Run& source : shared_sources(op)) {
      const PoolRun fragment{source.index, source.width};
      if (!is_matrix(op) || fetches[fragment] < kFetchesToCopy) continue;
      if (!copies.contains(fragment)) copies[fragment] = copy_source(function, op, source, ops);
      op = with_local_operand(op, source, copies[fragment]);
    }
    ops.push_back(std::move(op));
  }
}

std::vector<Op> with_copies(Function& function, std::vector<Op>& ops) {
  std::vector<Op> result;
  Op* next = ops.data();
  for (const std::span<Op> stretch : stretches_of(ops)) {
    result.insert(result.end(), next, stretch.data());
    append_with_copies(function, stretch, result);
    next = stretch.data() + stretch.size();
  }
  result.insert(result.end(), next, ops.data() + ops.size());
  return result;
}

}  // namespace

void copy_operands(Function& function, unsigned spare_registers) {
  std::map<unsigned, std::vector<Op>> candidates;
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    std::vector<Op>& ops = function.blocks[b].ops;
    if (std::ranges::none_of(ops, multiplies_from_pool)) continue;
    if (std::vector<Op> candidate = with_copies(function, ops); candidate.size() != ops.size())
      candidates[b] = std::move(candidate);
  }
  if (candidates.empty()) return;
  // Only now are all the new registers known.
  const Liveness liveness(function);
  for (auto& [b, candidate] : candidates)
    replace_if_it_fits(function, function.blocks[b].ops, std::move(candidate), liveness.out[b],
                       spare_registers);
}

}  // namespace fiber::compiler
