// FIBER's instructions beside Hopper's other machinery, with and without time.
#include <fmt/core.h>

#include "tb/unit/hw/group_kernels.hpp"

namespace fiber::hw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Gives the outputs, which must be the same in both runs.
std::vector<std::uint32_t> words_of_both(const Kernel& kernel) {
  std::vector<std::uint32_t> words = run(kernel, {.max_cycles = 1'000'000}).words;
  EXPECT_TRUE(words == functional_words(kernel));
  return words;
}

/// Each weft then has a window of `registers`, a view of 0, and its fibers' ids in R0.
std::string resize(unsigned fibers, unsigned registers) {
  return fmt::format(R"(SETFIBERNUM {:#x}
      S2UR UR4, SR_WEFTID
      USHF.R.U32.HI UR4, URZ, 0x2, UR4
      UIMAD UR4, UR4, {:#x}, URZ
      SETWINDOW UR4
      SETVIEW 0x0
      S2R R0, SR_FIBERID
)",
                     fibers, registers);
}

/// Of R4 or another, to the word of the fiber in R0. It takes R2 and R3.
std::string store(const std::string& value) {
  return "MOV R2, c[0x0][0x210]\nMOV R3, c[0x0][0x214]\nIMAD.WIDE R2, R0, 0x4, R2\nSTG.E [R2.64], " + value +
         "\n";
}

TEST(ResizedWarpgroups, AllSixtyFourMultiply) {
  // A is shared memory as it starts, all -1. B is in the window of weft 0, which the others leave alone.
  const std::string round = "UMOV UR4, 0x80040\nUMOV UR5, 0x10\n" + kArrive +
                            "IGMMA.64x8x32.S8.S8 R4, gdesc[UR4], V2, R4, gsb0\n" + kWaitForAll;
  const std::string code = resize(8192, 8) +
                           "MOV R2, 0x1010101\nMOV R3, 0x2020202\nMOV R4, R0\nBAR.SYNC 0x0\n" + round +
                           round + "BAR.SYNC 0x0\n" + store("R4");
  const std::vector<std::uint32_t> words = words_of_both(on_hopper(code, kLanes));
  for (const unsigned fiber : {0U, 200U, 4100U, 8191U}) EXPECT_EQ(words[fiber], fiber - 2 * 48);
}

TEST(ResizedWarpgroups, SetfibernumDrainsProductsAndTheSetsBehindThem) {
  // The second group is parked with its products under way, uncommitted, and is woken again.
  const std::string product = kArrive + "IGMMA.64x64x32.S8.S8 R24, R8, gdesc[UR4], R24";
  const std::string code =
      group_prologue() + kOnes + "MOV R24, RZ\n" +
      repeat("@P4 " + kArrive + "@P4 IGMMA.64x64x32.S8.S8 R24, R8, gdesc[UR4], R24 ; stall=1", 3) +
      "@P4 DEPBAR.SET.FULL.MMA V0, 0x1 ; stall=1\n" + resize(128, 128) +
      "DEPBAR.WAIT.FULL V0, 0x1\nMOV R24, V152\n" + resize(256, 128) + "UMOV UR6, 0x80040\nUMOV UR7, 0x10\n" +
      product + ", gsb0\n" + kWaitForAll + store("R24");
  const std::vector<std::uint32_t> words = words_of_both(on_hopper(code, 2 * kGroup));
  EXPECT_EQ(words[0], -4U * 32);
  EXPECT_EQ(words[2 * kGroup - 1], -4U * 32);
}

TEST(ResizedWarpgroups, FaultsNameTheirCause) {
  const std::string product = "HGMMA.64x8x16.F32 R8, R4, V256, RZ\n";
  expect_fault(on_hopper(group_prologue() + "@!P2 " + product + "SETFIBERNUM 0x100"),
               AllOf(HasSubstr("SETFIBERNUM cannot drain"), HasSubstr("weft 2 of its warpgroup has not")));
  expect_fault(on_hopper(group_prologue() + "@!P2 " + product),
               AllOf(HasSubstr("the CTA's end cannot drain"), HasSubstr("weft 2 of its warpgroup has not")));
  expect_fault(on_hopper(resize(192, 16) + product), HasSubstr("needs all of threads 128 to 255"));
  expect_fault(on_hopper("SETFIBERNUM 0x100\nSETVIEW 0x0\n" + product), HasSubstr("no SETWINDOW"));
}

TEST(NamedBarriers, CountMoreThan1024Fibers) {
  // Weft 0 is late. The first 4,096 fibers wait for it, and the next 2,048 only arrive.
  const std::string code = resize(8192, 8) + R"(ISETP.GE.AND P0, PT, R0, 0x1800, PT
      @P0 EXIT
      ISETP.LT.AND P0, PT, R0, 0x20, PT
      @P0 NANOSLEEP 0x4000
      IADD3 R5, R0, 0x7, RZ
      ISETP.GE.AND P0, PT, R0, 0x1000, PT
      @P0 BAR.ARV 0x3, 0x1800
      @P0 EXIT
      BAR.SYNC 0x3, 0x1800
      BAR.RED.POPC 0x4, 0x1000, PT
      B2R.RESULT R4
      IADD3 R4, R4, V5, RZ
)" + store("R4");
  EXPECT_EQ(words_of_both(on_hopper(code, kLanes))[4095], 4096 + 31 + 7);
}

/// Of an mbarrier at 0x400 that expects one arrival. UR8 then has its address.
const std::string kInitialise =
    "UMOV UR8, 0x400\nUMOV UR4, 0x1ffffe\nUMOV UR5, 0x7ffff800\nSYNCS.EXCH.64 URZ, [UR8], UR4\n";

/// One lane loads 128 bytes of the buffer, from its word 16384 on, to 0x800, so many times over.
std::string start_loads(unsigned count, const std::string& after_each) {
  return fmt::format(R"(MOV R1, {:#x}
      SYNCS.ARRIVE.TRANS64 RZ, [UR8], R1
      ULDC.64 UR10, c[0x0][0x210]
      UIADD3 UR10, UR10, 0x10000, URZ
      UMOV UR12, 0x800
      UMOV UR13, 0x400
      UMOV UR14, 0x8
)",
                     128 * count) +
         repeat("UBLKCP.S.G [UR12], [UR10], UR14 ; stall=1" + after_each, count);
}

const std::string kAwaitPhase =
    "UMOV UR8, 0x400\nagain:\nSYNCS.PHASECHK.TRANS64.TRYWAIT P1, [UR8], RZ\n@!P1 BRA `(again)\n";

TEST(TmaAndFiber, AWeftThatTheEngineHeldStillGetsItsRemoteSources) {
  const std::string code =
      "S2R R0, SR_FIBERID\nMOV R9, 0x3\nMOV R4, RZ\nBAR.SYNC 0x0\n"
      "ISETP.NE.AND P0, PT, R0, RZ, PT\n@P0 EXIT\n" +
      kInitialise + start_loads(40, "\nIADD3 R4, R4, V521, RZ ; stall=1") + kAwaitPhase + store("R4");
  const Kernel kernel = on_hopper(code, 2 * kLanes, {"tma.interval=64", "fiber.staging.lookahead=0"});
  EXPECT_EQ(words_of_both(kernel)[0], 40 * 3);
  EXPECT_GT(run(kernel).stats.stalled(Stall::kMioThrottle), 0);
}

TEST(TmaAndFiber, WokenWeftsSleepOnALoadThatCrossesSetfibernum) {
  const std::string code = "S2R R0, SR_FIBERID\nISETP.NE.AND P0, PT, R0, RZ, PT\n@P0 EXIT\n" + kInitialise +
                           start_loads(1, "") + resize(4096, 16) + kAwaitPhase + "LDS R4, [0x80c]\n" +
                           store("R4");
  EXPECT_EQ(words_of_both(on_hopper(code, kLanes))[4095], 16384 + 3);
}

TEST(MbarriersAndFiber, OrderRegistersAndJoinTheDeadlockReport) {
  const auto kernel = [](const std::string& signal) {
    return on_hopper(group_prologue() + "MOV R0, R4\n" + kInitialise + "BAR.SYNC 0x0\n@P0 BRA `(writer)\n" +
                     "@P1 DEPBAR.WAIT.FULL V0, 0x1\n" + kAwaitPhase + "MOV R4, V9\n" + store("R4") +
                     "EXIT\nwriter:\nNANOSLEEP 0x100\nMOV R9, 0x2a\nISETP.EQ.AND P1, PT, R0, RZ, PT\n" +
                     signal);
  };
  EXPECT_EQ(
      words_of_both(kernel("DEPBAR.SET.FULL V0, 0x1\n@P1 SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR8], RZ"))[100], 42);
  const Kernel stuck = kernel("NOP");
  expect_fault({stuck.code, kGroup, stuck.config, {"mbarrier.timeout=16"}},
               AllOf(HasSubstr("weft 1 waits here for register 0"), HasSubstr("the mbarrier at 0x400")));
}

}  // namespace
}  // namespace fiber::hw::test
