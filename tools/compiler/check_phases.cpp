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

}  // namespace

void check_phases(const Function& function) {
  for (const unsigned b : launch_blocks(function).members()) {
    std::ranges::for_each(function.blocks[b].ops, refuse_pool_at_launch);
  }
  const std::vector<Phase> phases = phases_of(function);
  refuse_absent_wefts(function, phases);
  std::vector<unsigned> starts;
  for (const Phase& phase : phases) starts.push_back(phase.opener + 1);
  for (const unsigned b : function.reach(starts, [](unsigned) { return false; }).members()) {
    for (const Op& op : function.blocks[b].ops) {
      if (reads_launch_shape(op)) {
        throw InputError(op.place(),
                         "threadIdx and blockDim mean nothing after a setfibernum\n"
                         "  hint: use fiber::id() and fiber::count()");
      }
    }
  }
}

}  // namespace fiber::compiler
