#include <algorithm>
#include <iterator>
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
    const auto is_lost = [&](Register other) { return lost_.contains(other); };
    return std::ranges::all_of(earlier_[reg], [&](const Definition& definition) {
      const Op& op = *definition.op;
      return definition.block == earlier_[reg].front().block && repeats_in_any_phase(op) &&
             std::ranges::none_of(op.reads(), is_lost) && std::ranges::none_of(op.writes(), is_lost);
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

}  // namespace

void rematerialise(Function& function) {
  const Liveness liveness(function);
  std::vector<std::pair<unsigned, std::vector<Op>>> additions;
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    if (function.blocks[b].ends_phase())
      additions.emplace_back(b + 1, Recomputation(function, b).of(liveness.out[b]));
  }
  for (const auto& [b, ops] : additions) {
    function.blocks[b].ops.insert(function.blocks[b].ops.begin(), ops.begin(), ops.end());
  }
}

}  // namespace fiber::compiler
