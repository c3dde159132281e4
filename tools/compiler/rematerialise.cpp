#include <fmt/core.h>

#include <algorithm>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace {

/// Whether any weft gets from it what it would have got before the SETFIBERNUM.
bool is_repeatable(const Op& op) {
  const auto is_count = [](const isa::OperandText& operand) { return operand.name == "SR_FIBERCOUNT"; };
  return op.pure() && !op.reads_pool() && !reads_launch_shape(op) && !op.opcode().starts_with("VOTE") &&
         std::ranges::none_of(op.text().operands, is_count);
}

/// Builds the instructions that bring back the values that one SETFIBERNUM loses.
class Recomputation {
 public:
  Recomputation(const Function& function, unsigned opener)
      : function_(function), opener_(opener), earlier_(function.register_count()) {
    for (unsigned b = 0; b < function.blocks.size(); ++b) {
      if (!function.reach({b}, [](unsigned) { return false; }).contains(opener)) continue;
      for (const Op& op : function.blocks[b].ops) {
        for (const Register reg : op.writes()) earlier_[reg].push_back(&op);
      }
    }
  }

  std::vector<Op> of(const BitSet& live) {
    for (const Register reg : live.members()) recompute(reg, reg);
    return ops_;
  }

 private:
  void recompute(Register reg, Register wanted) {
    if (earlier_[reg].empty()) return;
    const Op* op = earlier_[reg].back();
    const auto only_here = [&](Register written) { return earlier_[written].size() == 1; };
    if (!is_repeatable(*op) || !std::ranges::all_of(op->writes(), only_here)) refuse(*op, wanted);
    if (std::ranges::find(seen_, op) != seen_.end()) return;
    seen_.push_back(op);
    for (const Register source : op->reads()) recompute(source, wanted);
    ops_.push_back(*op);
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
                    "  hint: pass it through the pool or shared memory",
                    origin.place().line, line));
  }

  const Function& function_;
  unsigned opener_;
  std::vector<std::vector<const Op*>>
      earlier_;  ///< each register's definitions that can precede the SETFIBERNUM
  std::vector<const Op*> seen_;
  std::vector<Op> ops_;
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
