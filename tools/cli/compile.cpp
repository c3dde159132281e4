#include "tools/cli/compile.hpp"

#include <fmt/core.h>

#include "models/base/files.hpp"
#include "models/isa/fasm.hpp"
#include "tools/compiler/compile.hpp"

namespace fiber::cli {
namespace {

using report::Json;

Json list_of(const std::vector<unsigned>& numbers) {
  return std::vector<Json>(numbers.begin(), numbers.end());
}

Json to_json(const compiler::TensorMap& tensor) {
  return Json()
      .set("line", tensor.source.line)
      .set("shape", tensor.shape)
      .set("first_register", tensor.first)
      .set("registers", tensor.registers)
      .set("subpartitions", list_of(tensor.subpartitions))
      .set("phases", list_of(tensor.phases))
      .set("shared_bytes", tensor.shared_bytes)
      .set("why_shared", tensor.shared_bytes == 0 ? Json() : Json(tensor.why_shared));
}

Json to_json(const compiler::KeptMap& kept) {
  return Json()
      .set("values", kept.values)
      .set("lines", list_of(kept.lines))
      .set("first_weft", kept.first_weft)
      .set("wefts", kept.wefts)
      .set("first_register", kept.first)
      .set("registers", kept.registers);
}

Json to_json(const compiler::PhaseMap& phase) {
  std::vector<Json> kept;
  for (const compiler::KeptMap& values : phase.kept) kept.push_back(to_json(values));
  std::vector<Json> groups;
  for (const compiler::WeftGroup& group : phase.groups) {
    groups.push_back(Json()
                         .set("first_weft", group.first)
                         .set("wefts", group.wefts)
                         .set("registers", group.registers)
                         .set("role_line", group.role.line == 0 ? Json() : Json(group.role.line)));
  }
  return Json()
      .set("line", phase.source.line)
      .set("fibers", phase.fibers)
      .set("subpartition_registers", phase.registers)
      .set("uniform_registers", phase.uniform_registers)
      .set("groups", groups)
      .set("kept", kept);
}

Json to_json(const compiler::RegisterMap& map, const isa::KernelText& kernel) {
  std::vector<Json> phases;
  for (const compiler::PhaseMap& phase : map.phases) phases.push_back(to_json(phase));
  std::vector<Json> tensors;
  for (const compiler::TensorMap& tensor : map.tensors) tensors.push_back(to_json(tensor));
  return Json()
      .set("name", map.kernel)
      .set("instructions", kernel.statements.size())
      .set("launch_registers", map.launch_registers)
      .set("pool_registers", map.pool_registers)
      .set("added_shared_bytes", kernel.added_shared_bytes)
      .set("tensors", tensors)
      .set("phases", phases);
}

}  // namespace

report::Report compile_command(const CompileOptions& options, FileUses& files) {
  const config::Config machine = load_machine(options.machine, "a100-fiber", files);
  if (!machine.fiber.enabled) {
    throw InputError({},
                     fmt::format("{} has no FIBER units\n  hint: use its FIBER twin, or build with nvcc and "
                                 "`fiber import`",
                                 machine.name));
  }
  files.reads(options.source);
  files.writes(options.output);
  files.check();
  compiler::Target target = compiler::target_of(machine);
  target.placement = !options.no_placement;
  const compiler::Compilation compiled = compiler::compile(options.source, target, options.definitions);
  fmt::print(stderr, "{}", compiled.warnings);
  write_file(options.output, isa::to_text(compiled.listing));

  const std::string_view architecture = isa::name_of(machine.chip.architecture);
  std::string text = fmt::format("Wrote {}, for {}\n", options.output, architecture);
  std::vector<Json> kernels;
  for (std::size_t i = 0; i < compiled.maps.size(); ++i) {
    text += compiler::describe(compiled.maps[i]);
    kernels.push_back(to_json(compiled.maps[i], compiled.listing.kernels[i]));
  }
  return {report::new_report()
              .set("listing", options.output)
              .set("config", machine.name)
              .set("architecture", architecture)
              .set("kernels", kernels),
          text};
}

}  // namespace fiber::cli
