#include "tools/compiler/instruction_graph.hpp"

namespace fiber::compiler {

InstructionGraph::InstructionGraph(Function& function) {
  // An empty block starts where the one after it does.
  std::vector<unsigned> starts;
  for (Block& block : function.blocks) {
    starts.push_back(static_cast<unsigned>(ops.size()));
    for (Op& op : block.ops) ops.push_back(&op);
  }
  successors.resize(ops.size());
  predecessors.resize(ops.size());
  const auto link = [&](unsigned from, unsigned to) {
    if (to == ops.size()) return;
    successors[from].push_back(to);
    predecessors[to].push_back(from);
  };
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    const Block& block = function.blocks[b];
    if (block.ops.empty()) continue;
    const auto last = static_cast<unsigned>(starts[b] + block.ops.size() - 1);
    for (unsigned i = starts[b]; i < last; ++i) link(i, i + 1);
    for (const unsigned successor : block.successors) link(last, starts[successor]);
  }
}

}  // namespace fiber::compiler
