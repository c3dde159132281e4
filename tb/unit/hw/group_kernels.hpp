// Pieces of FIBER kernels with warpgroups, and their runs with and without time.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "models/exec/functional.hpp"
#include "tb/unit/hw/timed_run.hpp"

namespace fiber::hw::test {

inline constexpr unsigned kGroup = 128;
inline const std::string kArrive = "WARPGROUP.ARRIVE ; stall=6 yield\n";
inline const std::string kWaitForAll = "WARPGROUP.DEPBAR.LE gsb0, 0x0 ; stall=2\n";
/// An A of bytes, in R8 to R11.
inline const std::string kOnes = "MOV R8, 0x1010101\nMOV R9, R8\nMOV R10, R8\nMOV R11, R8\n";

inline Kernel on_hopper(std::string code, unsigned threads = kGroup, std::vector<std::string> settings = {}) {
  return {std::move(code), threads, "h100-fiber", std::move(settings)};
}

/// As `addresses`. P0 to P3 tell the weft's place in its group, and P4 that the group is not the first. UR4
/// to UR7 describe unswizzled tiles at the start of shared memory.
inline std::string group_prologue() {
  return addresses() + R"(LOP3.LUT R5, R4, 0x60, RZ, 0xc0, !PT
      ISETP.EQ.AND P0, PT, R5, RZ, PT
      ISETP.EQ.AND P1, PT, R5, 0x20, PT
      ISETP.EQ.AND P2, PT, R5, 0x40, PT
      ISETP.EQ.AND P3, PT, R5, 0x60, PT
      ISETP.GE.AND P4, PT, R4, 0x80, PT
      UMOV UR4, 0x80040
      UMOV UR5, 0x10
      UMOV UR6, UR4
      UMOV UR7, UR5
)";
}

inline std::vector<std::uint32_t> functional_words(const Kernel& kernel) {
  exec::Grid grid = grid_of(kernel);
  exec::run_functional(grid);
  return words_of(grid);
}

/// In both runs.
inline void expect_fault(const Kernel& kernel, const testing::Matcher<std::string>& message) {
  EXPECT_THAT([&] { functional_words(kernel); }, testing::ThrowsMessage<KernelFault>(message));
  EXPECT_THAT(failure_of(kernel, ExitStatus::kKernelFault, {.max_cycles = 10'000'000}), message);
}

}  // namespace fiber::hw::test
