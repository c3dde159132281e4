#include <algorithm>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

using isa::OpClass;

bool is_fibers(const Op& op) {
  const auto is_id = [](const isa::OperandText& operand) {
    return operand.name == "SR_WEFTID" || operand.name.starts_with("SR_FIBER");
  };
  return op.op_class() == OpClass::kSetFiberNum || op.names_pool() ||
         std::ranges::any_of(op.text().operands, is_id);
}

template <class Test>
const Op* first_op_that(const Function& function, Test test) {
  for (const Block& block : function.blocks) {
    const auto found = std::ranges::find_if(block.ops, test);
    if (found != block.ops.end()) return &*found;
  }
  return nullptr;
}

/// A request for more is repeated until it is granted, before any of them is used.
unsigned count_after(const Op& op, unsigned count) {
  return op.op_class() == OpClass::kSetMaxReg ? static_cast<unsigned>(op.text().operands.back().value)
                                              : count;
}

/// The fewest registers that a weft may have on entering each block.
std::vector<unsigned> counts_at_entries(const Function& function, unsigned launch_registers) {
  std::vector<unsigned> entries(function.blocks.size(), ~0U);
  entries.front() = launch_registers;
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned b = 0; b < entries.size(); ++b) {
      unsigned count = entries[b];
      for (const Op& op : function.blocks[b].ops) count = count_after(op, count);
      for (const unsigned next : function.blocks[b].successors) {
        changed |= count < entries[next];
        entries[next] = std::min(entries[next], count);
      }
    }
  }
  return entries;
}

void limit_block(Function& function, const std::vector<Op>& ops, unsigned entry_count, BitSet live) {
  const auto limit = [&](const std::vector<Register>& registers, unsigned count) {
    for (const Register reg : registers) {
      if (function.file_of(reg) == File::kVector) function.set_ceiling(reg, count);
    }
  };
  std::vector<unsigned> counts{entry_count};
  for (const Op& op : ops) counts.push_back(count_after(op, counts.back()));
  for (std::size_t at = ops.size(); at-- > 0;) {
    if (ops[at].op_class() == OpClass::kSetMaxReg) limit(live.members(), counts[at + 1]);
    if (ops[at].held().empty()) limit(ops[at].writes(), counts[at]);
    step_back(ops[at], live);
  }
}

}  // namespace

bool limit_registers(Function& function, unsigned launch_registers) {
  const Op* trade =
      first_op_that(function, [](const Op& op) { return op.op_class() == OpClass::kSetMaxReg; });
  if (trade == nullptr) return false;
  if (first_op_that(function, is_fibers) != nullptr) {
    throw InputError(trade->place(),
                     "setmaxnreg has no place in a FIBER kernel, whose registers the compiler hands out\n"
                     "  hint: after a setfibernum, each fiber::role gets the registers that it needs");
  }
  const std::vector<unsigned> entries = counts_at_entries(function, launch_registers);
  const Liveness liveness(function);
  for (unsigned b = 0; b < entries.size(); ++b) {
    limit_block(function, function.blocks[b].ops, entries[b], liveness.out[b]);
  }
  return true;
}

}  // namespace fiber::compiler
