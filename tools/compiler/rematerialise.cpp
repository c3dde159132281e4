#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace {

void add_in_postorder(const Function& function, unsigned b, BitSet& seen, std::vector<unsigned>& order) {
  if (seen.contains(b)) return;
  seen.insert(b);
  for (const unsigned next : function.blocks[b].successors) add_in_postorder(function, next, seen, order);
  order.push_back(b);
}

/// Each block comes after those that lead to it, loops aside.
std::vector<unsigned> flow_order(const Function& function) {
  BitSet seen(function.blocks.size());
  std::vector<unsigned> order;
  add_in_postorder(function, 0, seen, order);
  std::ranges::reverse(order);
  return order;
}

/// Builds the instructions that bring back values after one SETFIBERNUM.
class Recomputation {
 public:
  Recomputation(const Function& function, unsigned opener)
      : function_(function), earlier_(function.register_count()), lost_(earlier_.size()), needed_(lost_) {
    for (const unsigned b : blocks_before(function, {opener}).members()) {
      for (const Op& op : function.blocks[b].ops) {
        for (const Register reg : op.writes()) earlier_[reg].push_back({&op, b});
      }
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (Register reg = kFirstVirtual; reg < earlier_.size(); ++reg) {
        if (lost_.contains(reg) || can_repeat(reg)) continue;
        lost_.insert(reg);
        changed = true;
      }
    }
  }

  [[nodiscard]] bool is_lost(Register reg) const { return reg < earlier_.size() && lost_.contains(reg); }
  [[nodiscard]] bool has_many_values(Register reg) const { return is_lost(reg) && earlier_[reg].size() > 1; }

  std::vector<Op> of(const BitSet& live) {
    for (const Register reg : live.members()) {
      if (!lost_.contains(reg)) require(reg);
    }
    std::vector<Op> ops;
    for (const unsigned b : flow_order(function_)) {
      std::ranges::copy_if(function_.blocks[b].ops, std::back_inserter(ops),
                           [&](const Op& op) { return repeated_.contains(&op); });
    }
    return ops;
  }

 private:
  struct Definition {
    const Op* op = nullptr;
    unsigned block = 0;
  };

  /// Definitions within one block, such as a division's corrections, give the same if all are repeated.
  [[nodiscard]] bool can_repeat(Register reg) const {
    const auto lost = [&](Register other) { return is_lost(other); };
    return std::ranges::all_of(earlier_[reg], [&](const Definition& definition) {
      const Op& op = *definition.op;
      return definition.block == earlier_[reg].front().block && repeats_in_any_phase(op) &&
             std::ranges::none_of(op.reads(), lost) && std::ranges::none_of(op.writes(), lost);
    });
  }

  void require(Register reg) {
    if (needed_.contains(reg)) return;
    needed_.insert(reg);
    for (const Definition& definition : earlier_[reg]) {
      repeated_.insert(definition.op);
      for (const Register source : definition.op->reads()) require(source);
      for (const Register result : definition.op->writes()) require(result);
    }
  }

  const Function& function_;
  /// Each register's definitions that can precede the SETFIBERNUM.
  std::vector<std::vector<Definition>> earlier_;
  BitSet lost_;  ///< the registers that cannot be computed again
  BitSet needed_;
  std::set<const Op*> repeated_;
};

/// A register with many values is lost, but one of them may be repeatable, and be all that a reader later in
/// its block can see. This computes each such value once more, under a name of its own, for those readers.
class LocalNames {
 public:
  LocalNames(Function& function, const Recomputation& known) : function_(function), known_(known) {}

  /// Returns whether some instruction now reads a new name.
  bool add_to(Block& block) {
    std::vector<Op> ops;
    for (Op& op : block.ops) {
      const bool repeats = repeats_in_any_phase(op) && op.held().empty();
      if (repeats) op.rename([&](const Run& run) { return run.written ? run.index : name_of(run); });
      for (const Register reg : op.writes()) names_.erase(reg);
      if (repeats && deserves_name(op)) ops.push_back(renamed_copy(op));
      ops.push_back(std::move(op));
    }
    block.ops = std::move(ops);
    return used_;
  }

 private:
  [[nodiscard]] bool deserves_name(const Op& op) const {
    return !op.guarded() &&
           std::ranges::none_of(op.reads(), [&](Register reg) { return known_.is_lost(reg); }) &&
           std::ranges::any_of(op.writes(), [&](Register reg) { return known_.has_many_values(reg); });
  }

  Op renamed_copy(Op op) {
    op.rename([&](const Run& run) {
      if (!run.written) return run.index;
      const Register name = function_.add_tuple(run.file, run.width);
      for (unsigned i = 0; i < run.width; ++i) names_[run.first() + i] = name + i;
      return name;
    });
    return op;
  }

  unsigned name_of(const Run& run) {
    const auto first = names_.find(run.first());
    if (first == names_.end()) return run.index;
    for (unsigned i = 1; i < run.width; ++i) {
      const auto next = names_.find(run.first() + i);
      if (next == names_.end() || function_.tuple_index(next->second) != function_.tuple_index(first->second))
        return run.index;
    }
    used_ = true;
    return first->second;
  }

  Function& function_;
  const Recomputation& known_;
  std::map<Register, Register> names_;
  bool used_ = false;
};

/// Only the result uses the new names: the function's own instructions are put back.
std::vector<Op> recompute_after(Function& function, unsigned opener, const BitSet& live) {
  const std::vector<Block> original = function.blocks;
  for (bool renamed = true; renamed;) {
    renamed = false;
    const Recomputation known(function, opener);
    if (std::ranges::none_of(live.members(), [&](Register reg) { return known.is_lost(reg); })) break;
    for (const unsigned b : blocks_before(function, {opener}).members())
      renamed |= LocalNames(function, known).add_to(function.blocks[b]);
  }
  std::vector<Op> ops = Recomputation(function, opener).of(live);
  function.blocks = original;
  return ops;
}

}  // namespace

void rematerialise(Function& function) {
  const Liveness liveness(function);
  std::vector<std::pair<unsigned, std::vector<Op>>> additions;
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    if (function.blocks[b].ends_phase())
      additions.emplace_back(b + 1, recompute_after(function, b, liveness.out[b]));
  }
  for (const auto& [b, ops] : additions) {
    function.blocks[b].ops.insert(function.blocks[b].ops.begin(), ops.begin(), ops.end());
  }
}

}  // namespace fiber::compiler
