#include <gtest/gtest.h>

#include "hw/memory/l1_cache.hpp"
#include "hw/memory/wavefronts.hpp"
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
    const Wavefronts wavefronts = count_wavefronts(access, Pairing::kIfLanesShare);
    EXPECT_EQ(wavefronts.needed, row.needed) << row.what;
    EXPECT_EQ(wavefronts.ideal, row.ideal) << row.what;
  }
  const auto on_one_address = [](unsigned bytes, exec::Update update) {
    return count_wavefronts({.lanes = kAllLanes, .bytes = bytes, .update = update}, Pairing::kNever).needed;
  };
  EXPECT_EQ(on_one_address(16, exec::Update::kNone), 4);
  EXPECT_EQ(on_one_address(4, exec::Update::kInteger), 32);
  EXPECT_EQ(on_one_address(4, exec::Update::kCompare), 64);
  EXPECT_EQ(on_one_address(4, exec::Update::kCount), 1);
  const exec::MemoryAccess compare{.lanes = 0b11, .bytes = 4, .update = exec::Update::kCompare};
  EXPECT_EQ(count_wavefronts(compare, Pairing::kNever).conflicts, 1);
}

TEST(SharedMemory, ConflictsCostCyclesAndAreCounted) {
  const Kernel kernel{addresses() + "SHF.L.U32 R5, R4, 0x5, RZ\nNOP"};
  const std::string load = "LDS R0, [R5+0x400] ; stall=1 write=0";
  EXPECT_EQ(cycles_each(kernel, load), 8 * 2) << "one subpartition takes a beat every other cycle";
  EXPECT_EQ(cycles_each({kernel.code, 128}, load), 8 * 4);
  EXPECT_EQ(cycles_each(kernel, "STS [R5+0x400], R4 ; stall=1"), 8 * 2);
  EXPECT_EQ(run({kernel.code + "\n" + load}).stats.smem_bank_conflicts, 7);
}

TEST(Loads, TakeTheMeasuredLatencies) {
  const Kernel kernel{.code = addresses() + "SHF.L.U32 R5, R4, 0x4, RZ\nNOP",
                      .settings = {"l2.latency_spread=0", "l2.far_cycles=0"}};
  const auto latency = [&](const std::string& load) {
    return cycles_each(kernel, load + " ; stall=2 write=0 wait=0");
  };
  EXPECT_EQ(latency("LDS R0, [RZ+0x400]"), 23);
  EXPECT_EQ(latency("LDSM.16.M88.4 R8, [R5+0x400]"), 29);
  EXPECT_EQ(latency("LDS.128 R8, [R5+0x400]"), 32);
  EXPECT_EQ(latency("LDS.128 R8, [RZ+0x400]"), 26);
  EXPECT_EQ(latency("SHFL.BFLY PT, R0, R4, 0x1, 0x1f"), 24);
  EXPECT_EQ(latency("ATOMS.ADD R0, [RZ+0x400], R4"), 26 + 2 * 31 - 2);
  EXPECT_EQ(latency("REDUX.SUM UR4, R4"), 39);
  EXPECT_EQ(latency("MATCH.ANY R0, R2"), 28);
  EXPECT_EQ(latency("MATCH.ANY R0, R4"), 28 + 31 * 11);
  EXPECT_EQ(latency("LDG.E R0, [R6.64]"), 31);
  EXPECT_EQ(latency("LDG.E.STRONG.GPU R0, [R6.64]"), 276);
  EXPECT_EQ(latency("MEMBAR.ALL.CTA"), 21);
  EXPECT_EQ(latency("MEMBAR.ALL.GPU"), 272 + 360);
  EXPECT_EQ(latency("MEMBAR.ALL.SYS"), 272 + 925);
}

/// The cycles from one read of the clock to the next, with `between` between them.
std::uint32_t clocked(const std::string& before, const std::string& between) {
  const std::string code = addresses() + before + "\nCS2R.32 R20, SR_CLOCKLO ; stall=1\n" + between + R"(
      CS2R.32 R21, SR_CLOCKLO ; stall=8
      IADD3 R20, R21, -R20, RZ
      STG.E [R6.64], R20)";
  return run({code}).words[0];
}

TEST(L1, LetsHitsPassMissesButNotTheirOwnFill) {
  const std::string hit = "LDG.E R0, [R6.64+0x100] ; stall=2 write=0\nNOP ; stall=1 wait=0";
  const std::string warm = hit + "\nNOP";
  const std::uint32_t alone = clocked(warm, hit);
  EXPECT_EQ(clocked(warm + "\nLDG.E R1, [R6.64+0x200] ; stall=8 write=1", hit), alone);
  EXPECT_EQ(clocked("STG.E [R6.64+0x100], RZ", hit), alone) << "a store leaves its sectors in L1";
  EXPECT_GT(clocked("LDG.E R1, [R6.64+0x100] ; stall=8 write=1", hit), alone + 200);
  EXPECT_GT(clocked(warm + "\nRED.E.ADD [R6.64+0x100], R4", hit), alone + 200);
  EXPECT_GT(clocked(warm + "\nMEMBAR.ALL.GPU", hit), alone + 200);
}

TEST(L1, LooksUpOneLineACycleInEachBankOfTags) {
  const auto each = [](const char* stride) {
    return cycles_each({addresses() + "IMAD.WIDE R8, R4, " + stride + ", R2\nLDG.E R0, [R8.64]\nNOP"},
                       "LDG.E R0, [R8.64] ; stall=1");
  };
  EXPECT_EQ(each("0x84"), 8);
  EXPECT_EQ(each("0x1004"), 8);
}

TEST(L1, HoldsNoMoreMissesThanLines) {
  const Kernel kernel{.code = addresses(),
                      .settings = {"l2.latency_spread=0", "smem.bytes=32768", "l1.bytes=39936"}};  // 8 lines
  EXPECT_NEAR(cycles_each(kernel, "LDG.E.STRONG.GPU R0, [R6.64] ; stall=1"), 251.0 / 8, 0.2);
}

TEST(Queues, HoldALoadBehindTheStoresOfOtherSubpartitions) {
  const auto cycles = [](const char* setting) {
    return run({.code = addresses() + R"(
        SHF.L.U32 R5, R4, 0x7, RZ
        ISETP.LT.U32.AND P0, PT, R4, 0x20, PT
        @P0 BRA `(loads)
)" + repeat("STS [R5+0x400], RZ ; stall=1", 100) +
                        "EXIT\nloads:\n" + repeat("NOP", 20) + R"(
        CS2R.32 R20, SR_CLOCKLO
        LDS R0, [RZ+0x400] ; stall=2 write=0
        CS2R.32 R21, SR_CLOCKLO ; wait=0
        IADD3 R20, R21, -R20, RZ
        STG.E [R6.64], R20)",
                .threads = 64,
                .settings = {setting}})
        .words[0];
  };
  EXPECT_EQ(cycles("lsu.shared_entries=19") - cycles("lsu.shared_entries=9"), 10 * 64);
}

TEST(L1, FillsBySectorAndEvictsTheLeastRecentlyUsed) {
  L1Cache cache(2 * kLineBytes, 2);
  const auto missing = [&](std::uint64_t line, unsigned sectors) {
    L1Cache::Out out;
    cache.look_up({{line, sectors}}, out);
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

TEST(L2, GivesTheSameCyclesWhenTheSmRunsAhead) {
  const std::string round_trip = R"(LDG.E.STRONG.GPU R12, [R6.64] ; stall=1 write=0
      ATOMG.E.ADD PT, R13, [R6.64], R12 ; stall=1 wait=0 write=1
      STG.E [R6.64], R13 ; stall=1 wait=1)";
  const auto stalls = [&](const std::string& latency, std::optional<Cycle> quantum) {
    const Kernel kernel{addresses() + repeat(round_trip, 20), 256, "h100", {"l2.latency=" + latency}};
    return run(kernel, {.quantum = quantum}).stats.stalls;
  };
  for (const char* latency : {"1", "40", "200"})
    EXPECT_EQ(stalls(latency, {}), stalls(latency, 1)) << latency;
  EXPECT_NE(stalls("1", 2000), stalls("1", 1)) << "too far ahead, it misses answers";
}

TEST(L2, TimesAtomicsByTheirRequestsAndTheirSlice) {
  const Kernel kernel{.code = addresses() + "IMAD.WIDE R8, R4, 0x20, R2\nIMAD.WIDE R10, R4, 0x1080, R2\nNOP"};
  EXPECT_EQ(cycles_each(kernel, "RED.E.ADD [R10.64], R4 ; stall=1"), 32) << "a lone lane needs no sector";
  EXPECT_EQ(cycles_each(kernel, "RED.E.ADD [R8.64], R4 ; stall=1"), 8 * 5);
  const Kernel two_share{
      kernel.code +
      "\nIMAD.WIDE R10, R4, 0x80, R2\nISETP.EQ.AND P0, PT, R4, 0x1f, PT\n@P0 IADD3 R10, R2, 0x4, RZ\nNOP"};
  EXPECT_EQ(cycles_each(two_share, "RED.E.ADD [R10.64], R4 ; stall=1"), 31 + 4)
      << "unless one beside it does";
  const double clock = 1980.0 / 1705;
  EXPECT_NEAR(cycles_each(kernel, "RED.E.ADD [R2.64], R4 ; stall=1"), 32 * 1.22 * clock, 0.05);
  EXPECT_NEAR(cycles_each(kernel, "RED.E.ADD.F32.FTZ.RN [R2.64], R4 ; stall=1"), 32 * 2.9 * clock, 0.05);
}

TEST(Atomics, CompareAndStoreOnlyOneLaneOfABank) {
  const std::vector<std::uint32_t> stored = run({addresses() + R"(
      SHF.L.U32 R5, R4, 0x3, RZ
      STS [R5+0x400], RZ
      ATOMS.CAST.SPIN R0, [R5+0x400], RZ, R4
      STG.E [R6.64], R0)"})
                                                .words;
  EXPECT_EQ(stored[15], 1);
  EXPECT_EQ(stored[16], 0);
}

TEST(AsyncCopies, TakeARequestForEachLineThatTheyWrite) {
  const auto each = [](const char* stride, const char* copy) {
    return cycles_each({.code = addresses() + "IMAD.WIDE R8, R4, 0x10, R2\nIMAD R5, R4, " + stride +
                                ", RZ\nLDG.E.128 R12, [R8.64]\nNOP",
                        .threads = 128,
                        .settings = {"l2.read_bytes_per_cycle=4096"}},
                       copy + std::string(" [R5+0x400], [R8.64] ; stall=1")) /
           4;
  };
  EXPECT_EQ(each("0x10", "LDGSTS.E.BYPASS.128"), 4);
  EXPECT_EQ(each("0x20", "LDGSTS.E.BYPASS.128"), 8);
  EXPECT_EQ(each("0x10", "LDGSTS.E.128"), 4 + 1);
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
