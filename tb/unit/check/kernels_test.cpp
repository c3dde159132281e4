// All the checks together, on what ptxas and our compiler wrote. The H100's cases are in tb/silicon.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "hw/simulate.hpp"
#include "models/check/checker.hpp"
#include "models/config/load.hpp"
#include "models/exec/functional.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/inputs.hpp"

namespace fiber::check::test {
namespace kernels_test {

using testing::HasSubstr;

exec::Grid grid_of(const std::string& launch_file, const std::string& entry = "") {
  launch::Launch launch = launch::read_launch(FIBER_SOURCE_DIR "/" + launch_file);
  if (!entry.empty()) launch.entry = entry;
  return launch::build_grid(launch, isa::read_listing(launch.kernel));
}

hw::SimulationResult simulate(exec::Grid& grid, exec::ObserverFactory* observers) {
  const config::Config config =
      config::load_config(hw::default_config(grid.program), FIBER_SOURCE_DIR "/configs", {});
  return hw::simulate(config, grid, {.max_cycles = 1'000'000, .observers = observers});
}

/// Empty if the run finds nothing.
std::string finding_of(exec::Grid grid, bool timed = false) {
  Checker checker(grid.program);
  try {
    if (timed) {
      simulate(grid, &checker);
    } else {
      exec::run_functional(grid, {.max_weft_instructions = 1'000'000, .observers = &checker});
    }
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return "";
}

TEST(Kernels, RaiseNoFalseAlarm) {
  for (const char* folder :
       {"exec/branches", "exec/fields", "exec/module", "exec/module_debug", "exec/packing", "exec/sharing",
        "async/built_map", "async/cluster", "async/mbarriers", "async/pipeline", "async/runs", "async/stores",
        "matrix/group_layouts"}) {
    EXPECT_EQ(finding_of(grid_of(std::string("tb/unit/") + folder + "/launch.toml")), "") << folder;
  }
  EXPECT_EQ(finding_of(grid_of("workloads/w4a16-a100-fiber/launch.toml")), "");
}

TEST(Kernels, MaySynchroniseThroughMemory) {
  for (const char* launch : {"tb/unit/check/flags/launch.toml", "tb/unit/check/flags/launch-sm80.toml"}) {
    for (const char* entry : {"lock", "ticket", "flag", "global_flag", "mbarrier", "float_sums"}) {
      for (const bool timed : {false, true}) {
        SCOPED_TRACE(testing::Message() << launch << ", " << entry << (timed ? ", timed" : ""));
        exec::Grid grid = grid_of(launch, entry);
        EXPECT_EQ(finding_of(grid, timed), "");
        grid.parameters[grid.program.text.parameters.back().offset] = 1;
        EXPECT_THAT(finding_of(grid, timed), HasSubstr("race on shared memory"));
      }
    }
  }
}

TEST(Kernels, KeepTheirCycles) {
  exec::Grid plain = grid_of("tb/unit/async/pipeline/launch.toml");
  exec::Grid checked = plain;
  Checker checker(checked.program);
  EXPECT_EQ(simulate(checked, &checker).stats.cycles, simulate(plain, nullptr).stats.cycles);
  EXPECT_EQ(checker.summary().ctas, plain.ctas.count());
}

}  // namespace kernels_test
}  // namespace fiber::check::test
