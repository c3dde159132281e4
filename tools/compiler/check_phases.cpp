#include <fmt/core.h>

#include <algorithm>

#include "tools/compiler/passes.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace {

void refuse_pool_at_launch(const Op& op) {
  if (op.names_pool()) {
    throw InputError(op.place(),
                     "the pool has no registers until the first setfibernum\n"
                     "  hint: call fiber::setfibernum first, even if the number stays the same");
  }
}

void refuse_absent_wefts(const Function& function, const std::vector<Phase>& phases) {
  const BitSet launch = launch_blocks(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    const std::optional<Role>& role = function.blocks[b].role;
    if (!role || launch.contains(b)) continue;
    const unsigned last = role->first + role->wefts - 1;
    const auto lacks_last = [&](const Phase& phase) {
      const auto stops = [&](unsigned at) { return function.blocks[at].ends_phase(); };
      return last >= phase.blocks.size() && function.reach({phase.opener + 1}, stops).contains(b);
    };
    if (const auto phase = std::ranges::find_if(phases, lacks_last); phase != phases.end()) {
      throw InputError(
          {role->source.file, role->source.line},
          fmt::format("this role needs weft {}, but the setfibernum at line {} leaves only {} wefts", last,
                      function.blocks[phase->opener].ops.back().place().line, phase->blocks.size()));
    }
  }
}

const Op* first_of(const Function& function, const BitSet& blocks, std::string_view opcode) {
  for (const unsigned b : blocks.members()) {
    const auto found = std::ranges::find(function.blocks[b].ops, opcode, &Op::opcode);
    if (found != function.blocks[b].ops.end()) return &*found;
  }
  return nullptr;
}

/// Each fiber has a stack in any phase, but one that is woken finds nothing in it.
void refuse_stack_across_changes(const Function& function) {
  for (const unsigned opener : openers_of(function)) {
    const Op* store = first_of(function, blocks_before(function, {opener}), "STL");
    const Op* load = first_of(function, function.reach({opener + 1}, [](unsigned) { return false; }), "LDL");
    if (store == nullptr || load == nullptr) continue;
    throw InputError(load->place(),
                     fmt::format("this may read local memory that line {} wrote, which does not survive the "
                                 "setfibernum at line {}\n"
                                 "  hint: index local arrays with constants only, by unrolling their loops",
                                 store->place().line, function.blocks[opener].ops.back().place().line));
  }
}

}  // namespace

void check_phases(const Function& function) {
  for (const unsigned b : launch_blocks(function).members()) {
    std::ranges::for_each(function.blocks[b].ops, refuse_pool_at_launch);
  }
  const std::vector<Phase> phases = phases_of(function);
  refuse_absent_wefts(function, phases);
  refuse_stack_across_changes(function);
  for (const unsigned b : later_blocks(function).members()) {
    for (const Op& op : function.blocks[b].ops) {
      if (reads_launch_shape(op)) {
        throw InputError(op.place(),
                         "threadIdx and blockDim mean nothing after a setfibernum\n"
                         "  hint: use fiber::id() and fiber::count(); to keep a value that an earlier "
                         "threadIdx gave, declare the kernel's __launch_bounds__");
      }
    }
  }
}

}  // namespace fiber::compiler
