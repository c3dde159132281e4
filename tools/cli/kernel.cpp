#include "tools/cli/kernel.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "hw/simulate.hpp"
#include "models/base/definition.hpp"
#include "models/base/files.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/references.hpp"
#include "tools/compiler/compile.hpp"
#include "tools/import/import.hpp"
#include "tools/toolchain/hash.hpp"

namespace fiber::cli {
namespace {

/// Nobody sees this listing, so messages must name the source. Code from a header of the user's counts as the
/// last line of the source itself before it.
void number_as_source(isa::Listing& listing, const std::string& source) {
  listing.file = source;
  const std::string spelt = std::filesystem::path(source).lexically_normal();
  for (isa::KernelText& kernel : listing.kernels) {
    kernel.line = 0;
    unsigned line = 0;
    for (isa::Statement& statement : kernel.statements) {
      if (statement.source.file == spelt) line = statement.source.line;
      statement.line = line;
    }
  }
}

}  // namespace

launch::Launch read_launch(const std::string& path, const KernelOptions& options) {
  launch::Launch launch = launch::read_launch(path);
  if (!options.file.empty()) launch.kernel = options.file;
  if (!options.definitions.empty() && !launch.has_source())
    throw InputError({launch.kernel}, "-D is for a kernel in CUDA source, and this one is compiled already");
  for (const std::string& definition : options.definitions) {
    std::erase_if(launch.definitions,
                  [&](const std::string& other) { return defined_name(other) == defined_name(definition); });
    launch.definitions.push_back(definition);
  }
  return launch;
}

config::Config machine_for(const launch::Launch& launch, const MachineOptions& options, FileUses& files) {
  // A twin and its baseline get the same code, so it need not be known yet which will run it.
  const std::string twin = hw::default_config(
      {.architecture = launch.architecture.value_or(isa::Architecture::kSm80), .uses_fiber = true});
  config::Config machine = load_machine(options, twin, files);
  if (!launch.architecture || *launch.architecture == machine.chip.architecture) return machine;
  throw InputError({launch.file}, fmt::format("the kernel is for {}, and {} runs {}\n  hint: try --config {}",
                                              isa::name_of(*launch.architecture), machine.name,
                                              isa::name_of(machine.chip.architecture), twin));
}

LoadedKernel load_kernel(const launch::Launch& launch, const MachineOptions& machine, FileUses& files) {
  if (!launch.has_source())
    return {import::load_listing(launch.kernel), toolchain::sha256(read_file(launch.kernel))};
  compiler::Compilation compiled = compiler::compile(
      launch.kernel, compiler::target_of(machine_for(launch, machine, files)), launch.definitions);
  fmt::print(stderr, "{}", compiled.warnings);
  LoadedKernel kernel{.sha256 = toolchain::sha256(isa::to_text(compiled.listing))};
  kernel.listing = std::move(compiled.listing);
  number_as_source(kernel.listing, launch.kernel);
  return kernel;
}

void check_listing_name(const std::string& path) {
  for (const char* ending : {".cu", ".cubin", ".toml"}) {
    if (path.ends_with(ending))
      throw InputError(
          {path},
          fmt::format("-o names the listing to write, and that is no {} file\n  hint: write -o {}.fasm",
                      ending, stem_of(path)));
  }
}

void run_references(launch::Launch& launch, std::uint64_t max_cycles) {
  const auto load = [](const launch::Launch& reference) {
    FileUses bundled_configs;
    return load_kernel(reference, {}, bundled_configs).listing;
  };
  launch::run_references(launch, load, max_cycles);
}

}  // namespace fiber::cli
