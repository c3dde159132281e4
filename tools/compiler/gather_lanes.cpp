#include <algorithm>
#include <map>

#include "models/base/lanes.hpp"
#include "tools/compiler/divergence.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace {

/// The registers that get the same value whenever they are written, in whichever round of a loop.
BitSet invariants_of(const Function& function) {
  const std::vector<std::vector<const Op*>> definitions = function.definitions();
  BitSet invariants(definitions.size());
  const auto is_invariant = [&](Register reg) { return invariants.contains(reg); };
  for (bool changed = true; changed;) {
    changed = false;
    for (Register reg = kFirstVirtual; reg < definitions.size(); ++reg) {
      if (is_invariant(reg) || definitions[reg].size() != 1) continue;
      const Op& op = *definitions[reg].front();
      if (!op.repeatable() || !std::ranges::all_of(op.reads(), is_invariant)) continue;
      invariants.insert(reg);
      changed = true;
    }
  }
  return invariants;
}

/// Lanes agree on an index only in the same round of a loop. So they meet before it goes to a uniform
/// register, or before they part for a block where it does.
class Meetings {
 public:
  Meetings(const Function& function, const Divergence& divergence)
      : function_(function), diverged_(divergence.diverged), invariants_(invariants_of(function)) {}

  /// For a block that all lanes come to, though not together.
  [[nodiscard]] std::vector<Op> added_to(unsigned b) const {
    std::vector<Op> ops = function_.blocks[b].ops;
    const auto first = std::ranges::find_if(
        ops, [&](const Op& op) { return needs_one(op) || gathers(op) || op.has("COLLECTIVE"); });
    if (first != ops.end()) {
      if (needs_one(*first)) ops.insert(first, meeting_for(*first));
    } else if (const Op* copy = need_in_branches_of(b)) {
      ops.insert(ops.end() - (!ops.empty() && ends_block(ops.back()) ? 1 : 0), meeting_for(*copy));
    }
    return ops;
  }

 private:
  [[nodiscard]] bool needs_one(const Op& op) const {
    return op.needs_uniform_source() &&
           !std::ranges::all_of(op.reads(), [&](Register reg) { return invariants_.contains(reg); });
  }

  [[nodiscard]] const Op* need_in_branches_of(unsigned block) const {
    const auto has_joined = [&](unsigned b) { return !diverged_.contains(b); };
    for (const unsigned b : function_.reach(function_.blocks[block].successors, has_joined).members()) {
      const std::vector<Op>& ops = function_.blocks[b].ops;
      const auto found = std::ranges::find_if(ops, [&](const Op& op) { return needs_one(op); });
      if (!has_joined(b) && found != ops.end()) return &*found;
    }
    return nullptr;
  }

  [[nodiscard]] Op meeting_for(const Op& op) const {
    return function_.maker_for(op)("WARPSYNC", {immediate(kAllLanes)});
  }

  const Function& function_;
  const BitSet& diverged_;
  BitSet invariants_;
};

/// A path that has let others run may find their view in place of its own.
std::vector<Op> with_fresh_views(const std::vector<Op>& ops) {
  std::vector<Op> result;
  const Op* view = nullptr;
  bool stale = false;
  for (const Op& op : ops) {
    if (op.opcode() == "SETVIEW") {
      view = &op;
      stale = false;
    } else if (stale && op.names_pool()) {
      result.push_back(*view);
      stale = false;
    }
    stale |= view != nullptr && may_switch_paths(op);
    result.push_back(op);
  }
  return result;
}

/// For each block that names a convergence barrier: the BSSY that it relies on, or nothing if it has its own.
using BarrierUsers = std::map<unsigned, std::optional<Op>>;

std::map<unsigned, BarrierUsers> users_by_barrier(const Function& function) {
  std::map<unsigned, BarrierUsers> users;
  std::map<unsigned, std::optional<Op>> starts;
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    for (const Op& op : function.blocks[b].ops) {
      const bool is_start = op.opcode() == "BSSY";
      if (!is_start && op.opcode() != "BSYNC") continue;
      const unsigned barrier = op.decoded()[1].index;
      users[barrier].try_emplace(b, is_start ? std::nullopt : starts[barrier]);
      if (is_start) starts[barrier] = op;
    }
  }
  return users;
}

/// ptxas may put a BSSY before a SETFIBERNUM, and its BSYNC after. That would not wait for woken lanes.
void restart_barriers(Function& function) {
  const std::vector<unsigned> openers = openers_of(function);
  if (openers.empty()) return;
  for (const auto& entry : users_by_barrier(function)) {
    const BarrierUsers& users = entry.second;
    const auto stops = [&](unsigned b) { return users.contains(b) || function.blocks[b].ends_phase(); };
    for (const unsigned opener : openers) {
      const BitSet reached = function.reach({opener + 1}, stops);
      for (const auto& [b, start] : users) {
        if (!start || !reached.contains(b)) continue;
        const std::vector<isa::OperandText>& operands = start->text().operands;
        std::vector<Op>& ops = function.blocks[opener + 1].ops;
        ops.insert(ops.begin(), function.maker_for(*start)("BSSY", {operands.end()[-2], operands.back()}));
        break;
      }
    }
  }
}

}  // namespace

void gather_lanes(Function& function) {
  restart_barriers(function);
  const Divergence divergence(function);
  const Meetings meetings(function, divergence);
  for (const unsigned b : divergence.apart.members()) {
    std::vector<Op>& ops = function.blocks[b].ops;
    if (!divergence.diverged.contains(b)) ops = meetings.added_to(b);
    ops = with_fresh_views(ops);
  }
}

}  // namespace fiber::compiler
