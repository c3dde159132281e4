// The timing of wgmma, TMA and mbarriers. The cycle counts are those that an H100's clock register showed.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "hw/memory/shared_memory.hpp"
#include "tb/unit/hw/timed_run.hpp"

namespace fiber::hw::test {
namespace hopper_test {

using testing::HasSubstr;

const std::string kArrive = "WARPGROUP.ARRIVE ; stall=6 yield\n";
const std::string kWaitForAll = "WARPGROUP.DEPBAR.LE gsb0, 0x0 ; stall=2\n";

std::string hex(unsigned value) { return fmt::format("{:#x}", value); }

/// UR4 to UR7 describe unswizzled tiles at the start of shared memory.
std::string descriptors() {
  return addresses() + "UMOV UR4, 0x80040\nUMOV UR5, 0x10\nUMOV UR6, 0x80040\nUMOV UR7, 0x10\n";
}

std::string hgmma(unsigned n, bool a_in_registers = false, bool closes = false) {
  return "HGMMA.64x" + std::to_string(n) + "x16.F32 R24, " + (a_in_registers ? "R8, " : "") +
         "gdesc[UR4], R24" + (closes ? ", gsb0" : "") + " ; stall=4\n";
}

/// The first warpgroup runs `matrix` and the second `other`.
Kernel side_by_side(const std::string& matrix, const std::string& other) {
  return {descriptors() + "SHF.L.U32 R5, R4, 0x2, RZ\nISETP.GE.AND P0, PT, R4, 0x80, PT\n@P0 BRA `(other)\n" +
              kArrive + matrix + hgmma(128, false, true) + kWaitForAll + "EXIT\nother:\n" + other + "NOP",
          256};
}

/// Thread 0 sets up an mbarrier at 0x400 that expects one arrival.
std::string mbarrier() {
  return addresses() + R"(ISETP.NE.AND P0, PT, R4, RZ, PT
      UMOV UR8, 0x400
      UMOV UR4, 0x1ffffe
      UMOV UR5, 0x7ffff800
      SYNCS.EXCH.64 URZ, [UR8], UR4
      BAR.SYNC 0x0
      )";
}

const std::string kAwaitPhase = "again:\nSYNCS.PHASECHK.TRANS64.TRYWAIT P1, [UR8], RZ\n@!P1 BRA `(again)\n";

/// Thread 0 loads `bytes` of the buffer, from its word 64 on, to 0x800.
std::string start_load(unsigned bytes) {
  return "@P0 EXIT\nMOV R0, " + hex(bytes) + R"(
      SYNCS.ARRIVE.TRANS64 RZ, [UR8], R0
      ULDC.64 UR10, c[0x0][0x210]
      UIADD3 UR10, UR10, 0x100, URZ
      UMOV UR12, 0x800
      UMOV UR13, 0x400
      UMOV UR14, )" +
         hex(bytes / 16) + "\nUBLKCP.S.G [UR12], [UR10], UR14 ; stall=1 read=0\n";
}

TEST(Wgmma, IsBoundByTheArrayOrByItsOperands) {
  struct Row {
    unsigned n;
    bool a_in_registers;
    double cycles;
  };
  for (const Row& row : {Row{8, false, 18}, Row{32, false, 24}, Row{64, false, 32}, Row{128, false, 64},
                         Row{8, true, 13}, Row{32, true, 16}, Row{128, true, 64}}) {
    EXPECT_EQ(cycles_each({descriptors() + kArrive, 128}, hgmma(row.n, row.a_in_registers)), row.cycles)
        << row.n;
  }
}

TEST(Wgmma, TakesTenCyclesLessWithAInRegisters) {
  const Kernel kernel{descriptors(), 128};
  EXPECT_EQ(cycles_each(kernel, kArrive + hgmma(128, false, true) + kWaitForAll), 117);
  EXPECT_EQ(cycles_each(kernel, kArrive + hgmma(128, true, true) + kWaitForAll), 107);
}

TEST(Wgmma, WritesItsAccumulatorOnlyAsItCompletes) {
  const auto stored = [](const std::string& wait) {
    return run({descriptors() + "MOV R24, 0x7\nBAR.SYNC.DEFER_BLOCKING 0x0\n" + kArrive +
                    "HGMMA.64x8x16.F32 R24, gdesc[UR4], RZ, !UPT, gsb0 ; stall=1\n" + wait +
                    "MOV R0, R24\nSTG.E [R6.64], R0",
                128})
        .words[0];
  };
  EXPECT_EQ(stored(""), 7);
  EXPECT_NE(stored(kWaitForAll), 7);
}

TEST(Wgmma, LeavesVectorResultsOneCycleInFour) {
  const auto cycles = [&](unsigned count) {
    return run(side_by_side(repeat(hgmma(128), 15), repeat("FFMA R0, R2, R3, RZ ; stall=2", count)))
        .stats.cycles;
  };
  const double lost = static_cast<double>(cycles(1000)) - 2 * 1000 - static_cast<double>(cycles(0) - 16 * 64);
  EXPECT_NEAR(lost, 16 * 64 / 2.0, 100) << "half speed for as long as the tensor cores run";
}

TEST(Wgmma, WaitsForACycleInWhichNothingElseIssues) {
  const auto cycles = [](const std::string& other) {
    return run(side_by_side(repeat(hgmma(128), 31), "NANOSLEEP 0x100\n" + other)).stats.cycles;
  };
  const Cycle alone = cycles("");
  EXPECT_LT(cycles(repeat(repeat("NOP ; stall=1", 15) + "\nNOP ; stall=2", 20)), alone + 10);
  EXPECT_LT(cycles(repeat("NOP ; stall=1", 64)), alone + 10) << "the chunks dispatched ahead cover it";
  EXPECT_GT(cycles(repeat("NOP ; stall=1", 640)), alone + 200);
}

TEST(Wgmma, ReadsSharedMemoryAheadOfLoads) {
  const std::string matrix = repeat(hgmma(64), 63);
  const std::string loads = repeat("LDS R0, [R5+0x400] ; stall=1 write=0", 200);
  const Cycle alone = run(side_by_side(matrix, "")).stats.cycles;
  // It needs every pass, so nearly all 800 of the loads' come on top.
  EXPECT_GT(run(side_by_side(matrix, loads)).stats.cycles, alone + 600);
}

TEST(Wgmma, LosesAFewCyclesToEachWideMultiply) {
  const auto cycles = [](const std::string& other) {
    return run(side_by_side(repeat(hgmma(128), 31), other)).stats.cycles;
  };
  EXPECT_NEAR(cycles("NANOSLEEP 0x80\n" + repeat("IMAD.WIDE R10, R4, R4, R2 ; stall=4", 40)) - cycles(""),
              40 * 4, 80);
}

TEST(Wgmma, ChargesItsWaitToTheWaitingInstruction) {
  const Stats stats =
      run({descriptors() + kArrive + hgmma(128, false, true) + kWaitForAll + "NOP", 128}).stats;
  const StallCounts& wait = stats.stalls[stats.stalls.size() - 3];
  EXPECT_GT(wait[static_cast<unsigned>(Stall::kBarrier)], 4 * 90);
}

TEST(Wgmma, AGroupThatLacksAWeftIsAFault) {
  EXPECT_THAT(failure_of({descriptors() + kArrive + hgmma(8), 96}, ExitStatus::kKernelFault),
              HasSubstr("warpgroup"));
  const std::string one_leaves = descriptors() + "ISETP.GE.AND P0, PT, R4, 0x60, PT\n@P0 EXIT\n";
  EXPECT_THAT(failure_of({one_leaves + kArrive + hgmma(8), 128}, ExitStatus::kKernelFault),
              testing::AllOf(HasSubstr("deadlock"), HasSubstr("warpgroup")));
}

TEST(Mbarrier, ATryWaitSleepsUntilThePhaseEndsOrItTimesOut) {
  const auto instructions = [](unsigned sleep) {
    return run({mbarrier() + "ISETP.GE.AND P2, PT, R4, 0x20, PT\n@P2 BRA `(again)\nNANOSLEEP " + hex(sleep) +
                    "\n@!P0 SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR8], RZ\nEXIT\n" + kAwaitPhase + "NOP",
                64})
        .stats.warp_instructions;
  };
  EXPECT_EQ(instructions(3000), instructions(100));
  EXPECT_EQ(instructions(5000), instructions(100) + 2) << "one more try";
}

TEST(Mbarrier, ATryWaitDoesNotSleepWhileOtherLanesOfItsWeftCouldRun) {
  const std::string try_once = "SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [UR8], RZ\n";
  EXPECT_GT(run({mbarrier() + "@P0 EXIT\n" + try_once + "NOP"}).stats.cycles, 7000);
  const std::string diverged = "BSSY B0, `(end)\n@P0 BRA `(join)\n" + try_once + "join:\nBSYNC B0\nend:\nNOP";
  EXPECT_LT(run({mbarrier() + diverged}).stats.cycles, 1000);
}

TEST(Mbarrier, AWaitThatNothingEndsIsADeadlock) {
  EXPECT_THAT(failure_of({mbarrier() + kAwaitPhase + "NOP"}, ExitStatus::kKernelFault),
              testing::AllOf(HasSubstr("deadlock"), HasSubstr("mbarrier")));
}

TEST(Tma, DataLandsOnlyWhenTheMbarrierSaysSo) {
  const std::string copy_out = "LDS R0, [RZ+0x800] ; stall=2 write=5\nSTG.E [R6.64], R0";
  EXPECT_EQ(run({mbarrier() + start_load(1024) + kAwaitPhase + copy_out}).words[0], 64);
  EXPECT_NE(run({mbarrier() + start_load(1024) + copy_out}).words[0], 64);
}

TEST(Tma, TakesPassesFromStoresButNotFromLoads) {
  const auto extra_passes = [](const std::string& access) {
    const std::string others =
        "ISETP.LT.AND P2, PT, R4, 0x20, PT\n@P2 BRA `(load)\nSHF.L.U32 R5, R4, 0x4, RZ\n" +
        repeat(access + " ; stall=1", 100) + "\nEXIT\nload:\n";
    return run({mbarrier() + others + start_load(4096) + kAwaitPhase + "NOP", 128}).stats.smem_bank_conflicts;
  };
  EXPECT_EQ(extra_passes("LDS.128 R8, [R5+0x2000]"), 0);
  EXPECT_EQ(extra_passes("STS.128 [R5+0x2000], R8"), 4096 / 128);
}

TEST(Tma, TakesNoPassFromAStoreThatWaitsForTheTensorCores) {
  Stats stats;
  SharedMemory banks({}, stats);
  SharedMemory::Out out;
  banks.access({.now = 0, .matrix_passes = 16}, out);
  banks.access({.now = 1, .writes = true, .l1_passes = 4}, out);
  banks.access({.now = 15, .fill = true}, out);
  EXPECT_EQ(stats.smem_bank_conflicts, 0);
  banks.access({.now = 16, .fill = true}, out);
  EXPECT_EQ(stats.smem_bank_conflicts, 1);
}

TEST(Tma, KeepsItsPaceHoweverLongTheDataTakes) {
  const auto cycles = [](unsigned bytes, const std::vector<std::string>& settings) {
    Kernel kernel{mbarrier() + start_load(bytes) + kAwaitPhase + "NOP"};
    kernel.settings = settings;
    const Stats stats = run(kernel).stats;
    EXPECT_EQ(stats.l2_to_sm_bytes, bytes);
    return stats.cycles;
  };
  EXPECT_NEAR(cycles(12288, {}) - cycles(4096, {}), 8192 / 107.7, 20) << "lines differ in latency";
  const std::vector<std::string> slow{"tma.load_bytes_per_cycle=16", "l2.latency=900"};
  EXPECT_NEAR(cycles(12288, slow) - cycles(4096, slow), 8192.0 / 16, 40);
}

}  // namespace hopper_test
}  // namespace fiber::hw::test
