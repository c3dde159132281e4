#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/kernel.hpp"
#include "tools/cli/machine.hpp"
#include "tools/report/run_report.hpp"

namespace fiber::cosim {
class CycleObserver;
}

namespace fiber::cli {

struct RunOptions {
  std::string launch;
  KernelOptions kernel;
  MachineOptions machine;
  bool functional = false;
  bool check = false;
  bool live_registers = false;
  std::optional<bool> busy_chip;  ///< in the place of the launch file's
  std::uint64_t max_cycles = 0;   ///< 0: no limit
  std::string save_folder;
  std::string html_file;
  std::string trace_file;
  std::string trace_cycles = ":";  ///< FROM:TO
  bool cosim = false;
  bool joined = false;  ///< the joined top follows, in the place of the units apart
  std::string vcd_file;
  std::vector<std::string> rtl;  ///< each UNIT=FILE
  bool exact = false;
  /// Its units will be watched, so even a kernel without FIBER defaults to a machine with it.
  bool watched = false;

  [[nodiscard]] bool runs_rtl() const { return cosim || !rtl.empty(); }
};

/// One launch on one machine.
class Run {
 public:
  /// Loads and checks all that it needs, so that bad input fails before any work.
  Run(RunOptions options, FileUses& files);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Once. `watcher` is shown every cycle of FIBER's units, and `probe` the whole SM. Throws KernelFault.
  void simulate(cosim::CycleObserver* watcher = nullptr, hw::Probe* probe = nullptr);

  [[nodiscard]] const exec::Grid& grid() const { return grid_; }
  [[nodiscard]] const report::RunResult& result() const { return result_; }

 private:
  RunOptions options_;
  launch::Launch launch_;
  LoadedKernel kernel_;
  exec::Grid grid_;
  report::RunResult result_;
  std::vector<cosim::RtlUnit> rtl_;
};

report::Report run_command(const RunOptions& options, FileUses& files);

/// Notes every file that a run of the launch reads.
void list_inputs(const launch::Launch& launch, FileUses& files);

/// Simulates the grid on `result.config` with RTL, and sets `result.cosim` and `result.host_seconds`, which
/// leaves out the building of twins. It sets `result.timed` unless the user's RTL ended the run early.
void simulate_with_rtl(const RunOptions& options, const std::vector<cosim::RtlUnit>& rtl, exec::Grid& grid,
                       hw::SimulationOptions simulation, cosim::CycleObserver* watcher,
                       report::RunResult& result);

}  // namespace fiber::cli
