#include "tools/compiler/register_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/lanes.hpp"

namespace fiber::compiler {
namespace {

std::string numbered(std::string_view noun, unsigned first, unsigned count) {
  return count == 1 ? fmt::format("{} {}", noun, first)
                    : fmt::format("{}s {}-{}", noun, first, first + count - 1);
}

std::string describe(const WeftGroup& group) {
  return fmt::format(
      "\n  {:<14}{:>4} registers each{}", numbered("weft", group.first, group.wefts), group.registers,
      group.role.line == 0 ? "" : fmt::format("  (role at {}:{})", group.role.file, group.role.line));
}

std::string describe(const TensorMap& tensor) {
  const std::string name = fmt::format("pool {} at line {}", tensor.shape, tensor.source.line);
  if (tensor.shared_bytes != 0) {
    return fmt::format("\n  {}: in shared memory, {} bytes, because {}", name, tensor.shared_bytes,
                       tensor.why_shared);
  }
  if (tensor.registers == 0) return fmt::format("\n  {}: only bits", name);
  const std::string where = tensor.subpartitions.size() == kSubpartitions
                                ? "each subpartition"
                                : fmt::format("subpartition {}", fmt::join(tensor.subpartitions, ", "));
  return fmt::format("\n  {}: {} of {}", name, numbered("register", tensor.first, tensor.registers), where);
}

std::string describe(const KeptMap& kept) {
  const std::string whose =
      kept.wefts == 0 ? "for the CTA" : "for " + numbered("weft", kept.first_weft, kept.wefts);
  const std::string where = kept.registers == 0
                                ? "shared memory"
                                : numbered("register", kept.first, kept.registers) + " of each subpartition";
  return fmt::format("\n  keeps {} value{} from line{} {} {}, in {}", kept.values,
                     kept.values == 1 ? "" : "s", kept.lines.size() == 1 ? "" : "s",
                     fmt::join(kept.lines, ", "), whose, where);
}

}  // namespace

std::string describe(const RegisterMap& map, std::size_t phase) {
  std::string text;
  for (const WeftGroup& group : map.phases[phase].groups) text += describe(group);
  for (const TensorMap& tensor : map.tensors) {
    if (std::ranges::count(tensor.phases, phase) != 0) text += describe(tensor);
  }
  for (const KeptMap& kept : map.phases[phase].kept) text += describe(kept);
  return text;
}

std::string describe(const RegisterMap& map) {
  std::string text = fmt::format("{}: {} registers a weft at launch\n", map.kernel, map.launch_registers);
  for (std::size_t i = 0; i < map.phases.size(); ++i) {
    const PhaseMap& phase = map.phases[i];
    text += fmt::format("{}:{}: {} fibers use {} of a subpartition's {} registers{}\n", phase.source.file,
                        phase.source.line, phase.fibers, phase.registers, kRegistersPerSubpartition,
                        describe(map, i));
  }
  return text;
}

}  // namespace fiber::compiler
