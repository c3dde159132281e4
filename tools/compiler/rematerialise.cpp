#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace {

/// Whether any weft gets from it what it would have got before the SETFIBERNUM.
bool is_repeatable(const Op& op) {
  const auto is_count = [](const isa::OperandText& operand) { return operand.name == "SR_FIBERCOUNT"; };
  return op.repeatable() && !reads_launch_shape(op) && std::ranges::none_of(op.text().operands, is_count);
}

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

/// Builds the instructions that bring back the values that one SETFIBERNUM loses.
class Recomputation {
 public:
  Recomputation(const Function& function, unsigned opener)
      : function_(function), opener_(opener), earlier_(function.register_count()), needed_(earlier_.size()) {
    for (unsigned b = 0; b < function.blocks.size(); ++b) {
      if (!function.reach({b}, [](unsigned) { return false; }).contains(opener)) continue;
      for (const Op& op : function.blocks[b].ops) {
        for (const Register reg : op.writes()) earlier_[reg].push_back({&op, b});
      }
    }
  }

  std::vector<Op> of(const BitSet& live) {
    for (const Register reg : live.members()) require(reg, reg);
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
  void require(Register reg, Register wanted) {
    if (needed_.contains(reg)) return;
    needed_.insert(reg);
    for (const auto& [op, block] : earlier_[reg]) {
      if (!is_repeatable(*op) || block != earlier_[reg].front().block) refuse(*op, wanted);
      repeated_.insert(op);
      for (const Register source : op->reads()) require(source, wanted);
      for (const Register result : op->writes()) require(result, wanted);
    }
  }

  /// The first instruction in the listing that reads the value after the SETFIBERNUM.
  [[nodiscard]] const Op& reader_of(Register reg) const {
    const Op* reader = &function_.blocks[opener_].ops.back();
    for (const unsigned b : function_.reach({opener_ + 1}, [](unsigned) { return false; }).members()) {
      const std::vector<Op>& ops = function_.blocks[b].ops;
      const auto found = std::ranges::find_if(ops, [&](const Op& op) { return op.reads(reg); });
      if (found != ops.end()) return *found;
    }
    return *reader;
  }

  [[noreturn]] void refuse(const Op& origin, Register wanted) const {
    const unsigned line = function_.blocks[opener_].ops.back().place().line;
    if (reads_launch_shape(origin)) {
      throw InputError(reader_of(wanted).place(),
                       fmt::format("threadIdx and blockDim mean nothing after the setfibernum at line {}\n"
                                   "  hint: use fiber::id() and fiber::count()",
                                   line));
    }
    throw InputError(
        reader_of(wanted).place(),
        fmt::format("this needs a value from line {}, which does not survive the setfibernum at line {}\n"
                    "  hint: compute it after the setfibernum, or pass it through the pool or shared memory",
                    origin.place().line, line));
  }

  const Function& function_;
  unsigned opener_;
  std::vector<std::vector<Definition>>
      earlier_;  ///< each register's definitions that can precede the SETFIBERNUM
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
  for (const auto& [b, ops] : additions) function.blocks[b].ops = ops;
}

}  // namespace fiber::compiler
