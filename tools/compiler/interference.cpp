#include "tools/compiler/interference.hpp"

#include <algorithm>

#include "tools/compiler/divergence.hpp"
#include "tools/compiler/liveness.hpp"

namespace fiber::compiler {
namespace {

/// About how many instructions can issue before a load or a matrix instruction has read its sources.
constexpr std::size_t kLateReadInstructions = 8;

void link(const Function& function, Interference::Graph& graph, const std::vector<Register>& some,
          const std::vector<Register>& others) {
  for (const Register a : some) {
    for (const Register b : others) {
      if (a == b || function.file_of(a) != function.file_of(b)) continue;
      graph[a].push_back(b);
      graph[b].push_back(a);
    }
  }
}

std::vector<Register> uniforms_among(const Function& function, const BitSet& registers) {
  std::vector<Register> result = registers.members();
  std::erase_if(result, [&](Register reg) {
    return function.file_of(reg) != File::kUniform && function.file_of(reg) != File::kUniformPredicate;
  });
  return result;
}

/// The paths of a weft take turns with its one set of uniform registers. What one holds while it waits, no
/// other may write. Only within one weft's reach would be enough, but uniform registers are seldom short.
void link_across_paths(const Function& function, const Liveness& liveness, Interference::Graph& graph) {
  BitSet held(function.register_count());
  BitSet written = held;
  for (const unsigned b : Divergence(function).apart.members()) {
    BitSet live = liveness.out[b];
    const std::vector<Op>& ops = function.blocks[b].ops;
    std::for_each(ops.rbegin(), ops.rend(), [&](const Op& op) {
      if (may_switch_paths(op)) held.insert_all(live);
      for (const Register reg : op.writes()) written.insert(reg);
      step_back(op, live);
    });
    held.insert_all(live);
  }
  link(function, graph, uniforms_among(function, held), uniforms_among(function, written));
}

std::vector<Register> single_vector_sources(const Op& op) {
  std::vector<Register> sources;
  for (const Run& run : op.runs()) {
    if (run.file == File::kVector && !run.written && run.width == 1) sources.push_back(run.first());
  }
  return sources;
}

}  // namespace

Interference::Interference(const Function& function)
    : live_together(function.register_count()), read_late(live_together), read_together(live_together) {
  const Liveness liveness(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    const std::vector<Op>& ops = function.blocks[b].ops;
    BitSet live = liveness.out[b];
    for (std::size_t i = ops.size(); i-- > 0;) {
      const Op& op = ops[i];
      link(function, live_together, op.writes(), live.members());
      link(function, live_together, op.writes(), op.writes());
      step_back(op, live);
      if (op.fixed_latency() && op.op_class() != isa::OpClass::kMatrix) {
        link(function, read_together, single_vector_sources(op), single_vector_sources(op));
        continue;
      }
      for (std::size_t later = i + 1; later < std::min(ops.size(), i + 1 + kLateReadInstructions); ++later) {
        link(function, read_late, op.reads(), ops[later].writes());
      }
    }
  }
  link_across_paths(function, liveness, live_together);
}

}  // namespace fiber::compiler
