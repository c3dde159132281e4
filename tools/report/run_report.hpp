// The result of one run, and its views (docs/reports.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hw/energy.hpp"
#include "hw/simulate.hpp"
#include "models/check/summary.hpp"
#include "models/config/config.hpp"
#include "models/exec/grid.hpp"
#include "models/launch/outputs.hpp"
#include "tools/report/cosim_result.hpp"
#include "tools/report/instruction_stalls.hpp"
#include "tools/report/report.hpp"
#include "tools/report/source_files.hpp"

namespace fiber::report {

struct RunResult {
  std::string launch_file;
  const isa::KernelText& kernel;
  std::string kernel_file;  ///< a listing, a cubin or CUDA source
  std::string listing;      ///< the name of the text that the kernel's own line numbers count in
  bool just_compiled = false;
  std::string kernel_sha256;  ///< of the cubin or the listing
  config::Config config;
  exec::Dim3 grid;
  exec::Dim3 block;
  std::optional<std::uint64_t> multiply_adds;  ///< the useful ones of the grid, if the launch states them
  bool busy_chip = false;
  std::uint64_t buffer_bytes = 0;
  std::optional<hw::SimulationResult> timed;
  std::optional<hw::EnergyEstimate> energy;        ///< with `timed`
  std::uint64_t functional_warp_instructions = 0;  ///< without `timed`
  LiveRegisters live_registers;
  std::optional<CosimResult> cosim;
  std::optional<check::Summary> check;
  std::vector<launch::Comparison> outputs;
  double host_seconds = 0;  ///< of the simulation alone
};

SourceFiles sources_of(const RunResult& run);

Report run_report(const RunResult& run);

}  // namespace fiber::report
