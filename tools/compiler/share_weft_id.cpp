#include "tools/compiler/passes.hpp"
#include "tools/compiler/uniform_values.hpp"

namespace fiber::compiler {

void share_weft_id(Function& function) {
  const BitSet in_loops = blocks_in_loops(function);
  std::vector<Op*> reads;
  for (const unsigned b : in_loops.members()) {
    for (Op& op : function.blocks[b].ops) {
      if (op.opcode() == "S2R" && op.operand(1).name == "SR_WEFTID") reads.push_back(&op);
    }
  }
  if (reads.empty()) return;
  const isa::OperandText id = uniform_register(function.add_tuple(File::kUniform));
  const Op first = function.maker_for(*reads.front())("S2UR", {id, name_operand("SR_WEFTID")});
  for (Op* read : reads) {
    Op copy = function.maker_for(*read)("MOV", {read->operand(0), id}, read->text().guard);
    copy.set_kills(read->kills());
    *read = std::move(copy);
  }
  std::vector<Op>& entry = function.blocks.front().ops;
  entry.insert(entry.begin(), first);
}

}  // namespace fiber::compiler
