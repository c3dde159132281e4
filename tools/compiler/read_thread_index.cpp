#include <map>

#include "tools/compiler/passes.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {

void read_thread_index(Function& function) {
  std::map<std::string, Register> copies;
  std::vector<Op> reads;
  for (const unsigned b : later_blocks(function).members()) {
    for (Op& op : function.blocks[b].ops) {
      if (op.opcode() != "S2R" || !reads_launch_shape(op)) continue;
      const OpMaker make = function.maker_for(op);
      const std::string name = op.operand(1).name;
      if (!copies.contains(name)) {
        copies[name] = function.add_tuple(File::kVector);
        reads.push_back(make("S2R", {vector_register(copies[name]), op.operand(1)}));
      }
      const bool kills = op.kills();
      op = make("MOV", {op.operand(0), vector_register(copies[name])}, op.text().guard);
      op.set_kills(kills);
    }
  }
  // The entry has no label, so no loop leads back to it.
  std::vector<Op>& entry = function.blocks.front().ops;
  entry.insert(entry.begin(), reads.begin(), reads.end());
}

}  // namespace fiber::compiler
