// The kernel that a run executes: a listing, a cubin, or CUDA source that it compiles first.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/launch/launch.hpp"
#include "tools/cli/machine.hpp"

namespace fiber::cli {

struct KernelOptions {
  std::string file;                      ///< in place of the launch file's; may be empty
  std::vector<std::string> definitions;  ///< each NAME or NAME=VALUE
};

struct LoadedKernel {
  isa::Listing listing;
  std::string sha256;  ///< of the file, or of the listing that source was compiled to
};

/// Reads the launch file, and lets the options override it.
launch::Launch read_launch(const std::string& path, const KernelOptions& options);

/// The machine that the launch's CUDA source is compiled for.
config::Config machine_for(const launch::Launch& launch, const MachineOptions& options, FileUses& files);

/// Source is compiled for the machine, and its statements then have the source's lines for their own.
LoadedKernel load_kernel(const launch::Launch& launch, const MachineOptions& machine, FileUses& files);

/// Runs the launches that give expected outputs. They take none of a run's options but its limit, so that
/// every machine is held to the same outputs.
void run_references(launch::Launch& launch, std::uint64_t max_cycles);

/// Refuses a name that would replace a user's source or launch file, or be read back as something else.
void check_listing_name(const std::string& path);

}  // namespace fiber::cli
