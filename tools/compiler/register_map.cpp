#include "tools/compiler/register_map.hpp"

#include <fmt/core.h>

#include "models/base/lanes.hpp"

namespace fiber::compiler {

std::string describe(const PhaseMap& phase) {
  std::string text;
  for (const WeftGroup& group : phase.groups) {
    const std::string wefts = group.wefts == 1
                                  ? fmt::format("weft {}", group.first)
                                  : fmt::format("wefts {}-{}", group.first, group.first + group.wefts - 1);
    text += fmt::format("\n  {:<14}{:>4} registers each", wefts, group.registers);
    if (group.role.line != 0) text += fmt::format("  (role at {}:{})", group.role.file, group.role.line);
  }
  return text;
}

std::string describe(const RegisterMap& map) {
  std::string text = fmt::format("{}: {} registers a weft at launch; a pool of {} in each subpartition\n",
                                 map.kernel, map.launch_registers, map.pool_registers);
  for (const PhaseMap& phase : map.phases) {
    text += fmt::format("{}:{}: {} fibers use {} of a subpartition's {} registers{}\n", phase.source.file,
                        phase.source.line, phase.fibers, phase.registers, kRegistersPerSubpartition,
                        describe(phase));
  }
  return text;
}

}  // namespace fiber::compiler
