#include <algorithm>
#include <map>

#include "tools/compiler/divergence.hpp"
#include "tools/compiler/lighten.hpp"
#include "tools/compiler/liveness.hpp"

namespace fiber::compiler {
namespace {

/// The registers that some instruction may give different values in different lanes, or write in only some.
BitSet lane_dependent(const Function& function) {
  const Divergence divergence(function);
  BitSet dependent(function.register_count());
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    for (const Op& op : function.blocks[b].ops) {
      const bool computes = op.repeatable() && op.op_class() != isa::OpClass::kMatrix &&
                            op.op_class() != isa::OpClass::kSystemRead;
      if ((computes || op.opcode() == "LDG" || op.opcode() == "LDS") && !op.guarded() &&
          !divergence.apart.contains(b) && !divergence.varying_sources.contains(&op)) {
        continue;
      }
      for (const Register reg : op.writes()) dependent.insert(reg);
    }
  }
  return dependent;
}

/// Single registers that live from block to block, those that do so most often first.
std::vector<Register> candidates_in(const Function& function, const BitSet& blocks) {
  const BitSet dependent = lane_dependent(function);
  const Liveness liveness(function);
  std::map<Register, unsigned> entries;
  for (const unsigned b : blocks.members()) {
    for (const Register reg : liveness.in[b].members()) {
      const Tuple& tuple = function.tuples()[function.tuple_index(reg)];
      if (tuple.file == File::kVector && tuple.width == 1 && !dependent.contains(reg)) ++entries[reg];
    }
  }
  std::vector<Register> candidates;
  for (const auto& [reg, count] : entries) candidates.push_back(reg);
  std::ranges::stable_sort(candidates, std::greater{}, [&](Register reg) { return entries[reg]; });
  return candidates;
}

void append_with_moves(Function& function, const std::map<Register, Register>& homes, Op op,
                       std::vector<Op>& ops) {
  const OpMaker make = function.maker_for(op);
  std::vector<Op> after;
  op.rename([&](const Run& run) {
    const auto home = homes.find(run.index);
    if (home == homes.end()) return run.index;
    const Register copy = function.add_tuple(File::kVector);
    if (run.written) {
      after.push_back(make("R2UR", {uniform_register(home->second), vector_register(copy)}));
    } else {
      ops.push_back(make("MOV", {vector_register(copy), uniform_register(home->second)}));
    }
    return copy;
  });
  ops.push_back(std::move(op));
  ops.insert(ops.end(), after.begin(), after.end());
}

}  // namespace

void park_in_uniforms(Function& function, const BitSet& blocks, unsigned values) {
  std::map<Register, Register> homes;
  for (const Register reg : candidates_in(function, blocks)) {
    if (homes.size() < values) homes[reg] = function.add_tuple(File::kUniform);
  }
  for (Block& block : function.blocks) {
    std::vector<Op> ops;
    for (Op& op : block.ops) append_with_moves(function, homes, std::move(op), ops);
    block.ops = std::move(ops);
  }
}

}  // namespace fiber::compiler
