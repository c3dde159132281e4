#include <algorithm>
#include <map>

#include "tools/compiler/divergence.hpp"
#include "tools/compiler/liveness.hpp"
#include "tools/compiler/operand_budget.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// With more readers than this, a copy is cheaper than a fetch for each. Matrix instructions do not count:
/// placement decides for them.
constexpr unsigned kMostFetches = 3;
/// How far a reader may move up.
constexpr std::size_t kLongestHoist = 1024;
constexpr unsigned kNoExpiry = ~0U;

/// A move from a V register.
struct PoolCopy {
  unsigned number = 0;
  unsigned fetches = 0;
  bool needed = false;  ///< by a reader that cannot name the V register

  [[nodiscard]] bool stays() const { return needed || fetches > kMostFetches; }
};

/// A register that holds a copy.
struct HeldCopy {
  unsigned copy = 0;
  unsigned since = 0;  ///< the first instruction of the block at hand to find it there
};
using Holdings = std::map<Register, HeldCopy>;

/// A source that could name the V registers that it is a copy of.
struct ReadFold {
  unsigned reader = 0;
  Run source;
  std::vector<unsigned> copies;
  unsigned expiry = kNoExpiry;  ///< the first instruction that may change them
};

/// Finds one block's folds, and an order in which each reader comes before their expiry.
class BlockPlan {
 public:
  BlockPlan(const std::vector<Op>& ops, std::vector<PoolCopy>& copies, Holdings held)
      : ops_(ops), copies_(copies), held_(std::move(held)), pinned_(ops.size()) {
    for (unsigned at = 0; at < ops.size(); ++at) {
      order_.push_back(at);
      plan_reads(at);
      note_writes(at);
    }
  }

  /// The copies that are still good at the block's end.
  [[nodiscard]] bool passes_on(Register reg, unsigned copy) const {
    const auto found = held_.find(reg);
    return found != held_.end() && found->second.copy == copy && expiry_of(found->second) == kNoExpiry;
  }
  [[nodiscard]] const Holdings& held() const { return held_; }

  /// Once all blocks have said which copies they need.
  [[nodiscard]] std::vector<Op> folded() const {
    std::vector<Op> ops = ops_;
    for (const ReadFold& fold : folds_) {
      if (std::ranges::all_of(fold.copies, [&](unsigned copy) { return copies_[copy].stays(); })) continue;
      ops[fold.reader] = with_shared_operand(ops[fold.reader], fold.source, number_of(fold)).value();
    }
    return in_order(ops, order_);
  }

 private:
  [[nodiscard]] unsigned number_of(const ReadFold& fold) const { return copies_[fold.copies.front()].number; }

  [[nodiscard]] unsigned expiry_of(const HeldCopy& held) const {
    const auto first_of = [&](const std::vector<unsigned>& changes) {
      const auto found = std::ranges::lower_bound(changes, held.since);
      return found == changes.end() ? kNoExpiry : *found;
    };
    const auto writes = writes_.find(copies_[held.copy].number);
    return std::min(first_of(ends_), writes == writes_.end() ? kNoExpiry : first_of(writes->second));
  }

  [[nodiscard]] std::optional<ReadFold> fold_of(unsigned reader, const Run& source) const {
    if (source.written || source.file != File::kVector || bounds_pool(ops_[reader])) return std::nullopt;
    ReadFold fold{.reader = reader, .source = source};
    for (unsigned i = 0; i < source.width; ++i) {
      const auto found = held_.find(source.first() + i);
      if (found == held_.end()) return std::nullopt;
      fold.copies.push_back(found->second.copy);
      if (copies_[found->second.copy].number != number_of(fold) + i) return std::nullopt;
      fold.expiry = std::min(fold.expiry, expiry_of(found->second));
    }
    return with_shared_operand(ops_[reader], source, number_of(fold)) ? std::optional(fold) : std::nullopt;
  }

  /// Moves the last instruction, and the arithmetic that must precede it, to just before `expiry`.
  bool hoist_above(unsigned expiry) {
    const auto can_move = [&](unsigned i) { return ops_[i].pure() && !ops_[i].reads_pool() && !pinned_[i]; };
    std::vector<unsigned> moving{order_.back()};
    const auto is_moving = [&](unsigned i) { return std::ranges::count(moving, i) != 0; };
    if (!can_move(moving.front())) return false;
    for (auto at = order_.rbegin() + 1; static_cast<std::size_t>(at - order_.rbegin()) < kLongestHoist;
         ++at) {
      const Op& op = ops_[*at];
      // Above a WARPSYNC or a BSYNC, it might run with some of its lanes missing.
      if (op.op_class() == isa::OpClass::kBranch) return false;
      if (std::ranges::any_of(moving, [&](unsigned later) { return op.conflicts_with(ops_[later]); })) {
        if (!can_move(*at)) return false;
        moving.push_back(*at);
      }
      if (*at != expiry) continue;
      std::stable_partition(std::prev(at.base()), order_.end(), is_moving);
      return true;
    }
    return false;
  }

  void plan_reads(unsigned at) {
    const Op& op = ops_[at];
    std::vector<ReadFold> folds;
    for (const Run& source : op.runs()) {
      if (const std::optional<ReadFold> fold = fold_of(at, source)) folds.push_back(*fold);
    }
    std::ranges::sort(folds, {}, &ReadFold::expiry);
    const auto is_in_time = [&](const ReadFold& fold) {
      return fold.expiry == kNoExpiry || hoist_above(fold.expiry);
    };
    std::vector<Register> unfolded = op.reads();
    for (auto fold = std::ranges::find_if(folds, is_in_time); fold != folds.end(); ++fold) {
      for (unsigned i = 0; i < fold->source.width; ++i) {
        unfolded.erase(std::ranges::find(unfolded, fold->source.first() + i));
        if (op.op_class() != isa::OpClass::kMatrix) ++copies_[fold->copies[i]].fetches;
      }
      folds_.push_back(*fold);
      pinned_[at] = true;
    }
    if (!op.kills()) unfolded.insert(unfolded.end(), op.writes().begin(), op.writes().end());
    for (const Register reg : unfolded) {
      if (held_.contains(reg)) copies_[held_[reg].copy].needed = true;
    }
  }

  void note_writes(unsigned at) {
    const Op& op = ops_[at];
    // Where a closing branch leads is for the next block to judge.
    if (ends_reads(op) && (op.op_class() != isa::OpClass::kBranch || !ends_block(op))) ends_.push_back(at);
    for (const Run& run : op.runs()) {
      if (run.file != File::kShared || !run.written) continue;
      for (unsigned i = 0; i < run.width; ++i) writes_[run.index + i].push_back(at);
    }
    for (const Register reg : op.writes()) held_.erase(reg);
    if (op.copied() == nullptr || !op.reads_pool() || op.writes().empty() || !op.kills()) return;
    held_[op.writes().front()] = {static_cast<unsigned>(copies_.size()), at + 1};
    copies_.push_back({.number = op.copied()->index});
  }

  const std::vector<Op>& ops_;
  std::vector<PoolCopy>& copies_;
  Holdings held_;
  std::vector<unsigned> ends_;                        ///< the instructions that end all reads
  std::map<unsigned, std::vector<unsigned>> writes_;  ///< those that write each V register
  std::vector<ReadFold> folds_;
  std::vector<unsigned> order_;
  std::vector<bool> pinned_;  ///< the readers of `folds_`
};

/// The copies that all paths bring to a block, which must be the next to plan. A loop gets none, since it
/// would fetch them in every round. Nor does a block whose lanes are apart: those of another path may release
/// them.
Holdings inherited(const Function& function, const std::vector<BlockPlan>& plans, const BitSet& apart,
                   const BitSet& live) {
  const std::vector<unsigned>& sources = function.blocks[plans.size()].predecessors;
  const auto is_unfit = [&](unsigned b) { return b >= plans.size() || apart.contains(b); };
  if (sources.empty() || apart.contains(plans.size()) || std::ranges::any_of(sources, is_unfit)) return {};
  Holdings result;
  for (const std::pair<const Register, HeldCopy>& entry : plans[sources.front()].held()) {
    const auto passes_on = [&](unsigned b) { return plans[b].passes_on(entry.first, entry.second.copy); };
    if (live.contains(entry.first) && std::ranges::all_of(sources, passes_on))
      result[entry.first] = {.copy = entry.second.copy};
  }
  return result;
}

void fold_once(Function& function) {
  const Liveness liveness(function);
  const BitSet apart = Divergence(function).apart;
  std::vector<PoolCopy> copies;
  std::vector<Holdings> entries;
  std::vector<BlockPlan> plans;
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    entries.push_back(inherited(function, plans, apart, liveness.in[b]));
    plans.emplace_back(function.blocks[b].ops, copies, entries.back());
  }
  for (unsigned b = 0; b < plans.size(); ++b) {
    for (const unsigned next : function.blocks[b].successors) {
      for (const auto& [reg, held] : plans[b].held())
        copies[held.copy].needed |= liveness.in[next].contains(reg) && !entries[next].contains(reg);
    }
  }
  for (unsigned b = 0; b < plans.size(); ++b) function.blocks[b].ops = plans[b].folded();
}

}  // namespace

void fold_reads(Function& function) {
  const auto reads_pool = [](const Block& block) { return std::ranges::any_of(block.ops, &Op::reads_pool); };
  if (std::ranges::none_of(function.blocks, reads_pool)) return;
  // ptxas moves some copies on to other registers, and the first round makes copies of those moves.
  for (unsigned round = 0; round < 2; ++round) {
    fold_once(function);
    remove_dead_code(function);
  }
}

}  // namespace fiber::compiler
