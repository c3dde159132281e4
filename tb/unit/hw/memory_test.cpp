#include <gtest/gtest.h>

#include "hw/memory/l1_cache.hpp"
#include "hw/memory/shared_memory.hpp"
#include "tb/unit/hw/timed_run.hpp"

namespace fiber::hw::test {
namespace {

TEST(SharedMemory, CountsPassesOverTheBanks) {
  struct Row {
    const char* what;
    unsigned bytes;
    unsigned (*offset)(unsigned lane);
    unsigned needed;
    unsigned ideal;
    bool matrix = false;
  };
  const Row rows[] = {
      {"a word each", 4, [](unsigned lane) { return 4 * lane; }, 1, 1},
      {"a broadcast", 4, [](unsigned) { return 8U; }, 1, 1},
      {"bytes of the same words", 1, [](unsigned lane) { return lane; }, 1, 1},
      {"every other bank", 4, [](unsigned lane) { return 8 * lane; }, 2, 1},
      {"one bank", 4, [](unsigned lane) { return 128 * lane; }, 32, 1},
      {"halves", 8, [](unsigned lane) { return 8 * lane; }, 2, 2},
      {"quarters", 16, [](unsigned lane) { return 16 * lane; }, 4, 4},
      {"quarters that pair up", 16, [](unsigned lane) { return lane / 2 * 16; }, 2, 2},
      {"rows of a matrix in one bank group", 16, [](unsigned lane) { return 128 * lane; }, 32, 4, true},
  };
  for (const Row& row : rows) {
    exec::MemoryAccess access{.lanes = kAllLanes, .bytes = row.bytes, .matrix = row.matrix};
    for (unsigned lane = 0; lane < kLanes; ++lane) access.address[lane] = row.offset(lane);
    const Wavefronts wavefronts = count_wavefronts(access);
    EXPECT_EQ(wavefronts.needed, row.needed) << row.what;
    EXPECT_EQ(wavefronts.ideal, row.ideal) << row.what;
  }
  EXPECT_EQ(count_wavefronts({.lanes = 0xff, .bytes = 4}, /*updates_in_turn=*/true).needed, 8);
}

TEST(SharedMemory, ConflictsCostCyclesAndAreCounted) {
  const Kernel kernel{addresses() + "SHF.L.U32 R5, R4, 0x5, RZ\nNOP"};
  const std::string load = "LDS R0, [R5+0x400] ; stall=1 write=0";
  EXPECT_EQ(cycles_each(kernel, load), 8 * 2) << "one subpartition takes a beat every other cycle";
  EXPECT_EQ(cycles_each({kernel.code, 128}, load), 8 * 4);
  EXPECT_EQ(run({kernel.code + "\n" + load}).stats.smem_bank_conflicts, 7);
}

TEST(Loads, TakeTheMeasuredLatencies) {
  const Kernel kernel{addresses() + "SHF.L.U32 R5, R4, 0x4, RZ\nNOP"};
  const auto latency = [&](const std::string& load) {
    return cycles_each(kernel, load + " ; stall=2 write=0 wait=0");
  };
  EXPECT_EQ(latency("LDS R0, [RZ+0x400]"), 23);
  EXPECT_EQ(latency("LDSM.16.M88.4 R8, [R5+0x400]"), 29);
  EXPECT_EQ(latency("LDG.E R0, [R6.64]"), 33);
  EXPECT_EQ(latency("LDG.E.STRONG.GPU R0, [R6.64]"), 276);
}

TEST(L1, FillsBySectorAndEvictsTheLeastRecentlyUsed) {
  L1Cache cache(2 * kLineBytes, 2);
  const auto missing = [&](std::uint64_t line, unsigned sectors) {
    L1Cache::Out out;
    cache.look_up({line, sectors}, out);
    return out.missing;
  };
  EXPECT_EQ(missing(1, 0b0011), 0b0011);
  EXPECT_EQ(missing(2, 0b0001), 0b0001);
  EXPECT_EQ(missing(1, 0b0110), 0b0100);
  EXPECT_EQ(missing(3, 0b0001), 0b0001);
  EXPECT_EQ(missing(1, 0b0111), 0);
  EXPECT_EQ(missing(2, 0b0001), 0b0001);
}

TEST(L2, LimitsBandwidthEachWay) {
  const Kernel kernel{.code = addresses() + "IMAD.WIDE R8, R4, 0x10, R2\nIMAD.WIDE R10, R4, 0x80, R2\nNOP",
                      .settings = {"l2.read_bytes_per_cycle=16"}};
  EXPECT_EQ(cycles_each(kernel, "LDG.E.128.STRONG.GPU R12, [R8.64] ; stall=1"), 512 / 16);
  EXPECT_EQ(cycles_each(kernel, "STG.E.128 [R8.64], R12 ; stall=1"), 512 / 32);
  // 32 lines, each a sector and its byte mask.
  EXPECT_EQ(cycles_each(kernel, "STG.E [R10.64], R12 ; stall=1"), 64);
}

TEST(AsyncCopies, LandOnlyWhenTheirDataArrives) {
  const auto copied = [](const std::string& wait) {
    return run({addresses() + R"(
        SHF.L.U32 R5, R4, 0x2, RZ
        STS [R5+0x400], RZ
        LDGSTS.E [R5+0x400], [R6.64+0x100] ; stall=1
        LDGDEPBAR ; stall=2 write=0
)" + wait + R"(
        LDS R0, [R5+0x400] ; stall=2 write=1
        STG.E [R6.64], R0 ; wait=1)"})
        .words[3];
  };
  EXPECT_EQ(copied("DEPBAR.LE SB0, 0x0 ; stall=4"), 0x100 / 4 + 3);
  EXPECT_EQ(copied("DEPBAR.LE SB0, 0x1 ; stall=4"), 0);
}

}  // namespace
}  // namespace fiber::hw::test
