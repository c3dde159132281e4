#include "models/check/races.hpp"

#include <gtest/gtest.h>

#include "tb/unit/check/planted.hpp"

namespace fiber::check::test {
namespace races_test {

/// It lets other wefts go first, with time and without.
const std::string kLate = "NANOSLEEP 0x800\nNANOSLEEP 0x800\n";

const std::string kSetFull = "DEPBAR.SET.FULL V200, 0x1\n";
const std::string kSetEmpty = "DEPBAR.SET.EMPTY V200, 0x1\n";
const std::string kWaitFull = "DEPBAR.WAIT.FULL V200, 0x1\n";
const std::string kWaitEmpty = "DEPBAR.WAIT.EMPTY V200, 0x1\n";
const std::string kTakeFull = "DEPBAR.WAIT.FULL.TAKE V200, 0x1\n";
const std::string kTakeEmpty = "DEPBAR.WAIT.EMPTY.TAKE V200, 0x1\n";
const std::string kWrite = "MOV V200, R0\n";
const std::string kRead = "MOV R8, V200\n";
const std::string kBarrier = "BAR.SYNC 0x0\n";
const std::string kRace = "race on register 200";

TEST(RegisterRaces, BitsOrderAccessesWhateverTheSchedule) {
  expect_findings(
      race_check,
      {{"read after write", by_weft({kWrite + kSetFull, kLate + "?" + kTakeFull + kRead}),
        kRace + ", in CTA \\(0, 0, 0\\)\n  test.fasm:9: weft 0 writes it\n      MOV V200, R0\n.*weft 1 reads "
                "it\n      MOV R8, V200"},
       {"write after read",
        by_weft({kTakeEmpty + kWrite + kSetFull + kLate + "?" + kTakeEmpty + kWrite,
                 kTakeFull + kRead + kSetEmpty}),
        kRace},
       {"write after its set", by_weft({kWrite + kSetFull + "+" + kWrite, kTakeFull + kRead}), kRace},
       {"another bit",
        by_weft({"DEPBAR.SET.FULL V200, 0x2\n" + kWrite + kSetFull,
                 kLate + "DEPBAR.WAIT.FULL V200, 0x2\n?" + kWaitFull + kRead}),
        kRace},
       {"initial empty",
        by_weft({kWrite + "DEPBAR.SET.FULL V204, 0x1",
                 kLate + kWaitEmpty + "?DEPBAR.WAIT.FULL V204, 0x1\n" + kRead}),
        kRace},
       {"a chain",
        by_weft({kWrite + kSetFull, "?" + kWaitFull + "DEPBAR.SET.FULL V204, 0x1",
                 "DEPBAR.WAIT.FULL V204, 0x1\n" + kRead}),
        kRace, 3},
       {"either setter ends the wait",
        by_weft({kWrite + kSetFull, kLate + "+" + kSetFull, kLate + kLate + kWaitFull + kRead}), kRace, 3},
       {"a wait may see the last round's bit",
        by_weft({kSetFull + kSetEmpty + "BAR.ARV 0x1, 0x40\n" + kWrite + kSetFull,
                 kLate + "?BAR.SYNC 0x1, 0x40\n" + kWaitFull + kRead}),
        kRace}});
}

TEST(RegisterRaces, BarriersAndSetfibernumOrderAccesses) {
  const std::string first = "ISETP.EQ.AND P0, PT, R1, RZ, PT\n@P0 " + kWrite;
  expect_findings(
      race_check,
      {{"barrier", first + "?" + kBarrier + kRead, kRace, 4},
       {"reduction", first + "?BAR.RED.POPC 0x0, PT\n" + kRead, kRace, 4},
       {"an arrival learns nothing",
        by_weft({kWrite + "BAR.SYNC 0x1, 0x40", kLate + "BAR.ARV 0x1, 0x40\n+" + kRead}), kRace},
       {"a counted barrier orders only its own",
        by_weft({kWrite + "BAR.ARV 0x1, 0x40", "BAR.SYNC 0x1, 0x40\n" + kRead, kLate + "+" + kRead}), kRace,
        3},
       {"an exit counts for a barrier of all", by_weft({kWrite, kLate + "?" + kBarrier + kRead}), kRace},
       {"256 wefts",
        first +
            "SETFIBERNUM 0x2000\nS2UR UR0, SR_WEFTID\nULOP3.LUT UR0, UR0, 0xfc, URZ, 0xc0, !UPT\nSETWINDOW "
            "UR0\nSETVIEW 0x0\n"
            "MOV R0, V201\n+MOV R1, V513\n" +
            kBarrier + "MOV R0, V513",
        "race on register (201|513)"},
       {"setfibernum", first + "?SETFIBERNUM 0x40\n" + kRead, kRace}});
}

TEST(RegisterRaces, GoByLaneAndAddress) {
  const std::string low = "ISETP.LT.AND P0, PT, R2, 0x40, PT\n";
  expect_findings(
      race_check,
      {{"lanes", low + by_weft({"@P0 " + kWrite, "@!P0 " + kRead + "+" + kRead}),
        kRace + ", lanes 0x0000ffff"},
       {"a window read as V", by_weft({"MOV R20, R0\n" + kSetFull, "?" + kWaitFull + "MOV R8, V20"}),
        "race on register 20"},
       {"a run", by_weft({"MOV V203, R0\n" + kSetFull, "?" + kWaitFull + "STS.128 [RZ], V200"}),
        "race on register 203"},
       {"windows", kBarrier + "SETVIEW 0x0\n+SETWINDOW 0x0\nMOV R20, 0x1", "windows of the two wefts overlap",
        5}});
}

TEST(RegisterRaces, ASetDoesNotPublishWorkThatIsUnderWay) {
  const std::string set = "?NOP ; wait=0\nDEPBAR.SET.FULL V200, 0x1 ; stall=2\n";
  const std::string under_way = "may still be under way";
  expect_findings(
      race_check,
      {{"load", by_weft({"LDG.E V200, [R6.64] ; stall=2 write=0\n" + set + kLate, kWaitFull + kRead}), kRace},
       {"a load that is awaited too late",
        by_weft({"LDG.E V200, [R6.64] ; stall=2 write=0\n" + set, kLate + kWaitFull + kRead}),
        "hint: .*a wait for its scoreboard"},
       {"store", by_weft({kWaitFull + kWrite, "STG.E [R6.64], V200 ; stall=2 read=0\n" + set + kLate}),
        kRace},
       {"MUFU", by_weft({kWaitFull + kWrite, "MUFU.EX2 R8, V200 ; stall=2 write=0\n" + set + kLate}), kRace},
       {"barrier",
        by_weft({"LDS V200, [R2] ; stall=2 write=0\n?NOP ; wait=0\nBAR.SYNC 0x0 ; stall=5\nBAR.SYNC 0x0 ; "
                 "stall=5",
                 kBarrier + kRead + kBarrier}),
        under_way},
       {"a later load of the same queue",
        by_weft(
            {"LDS V200, [R2] ; stall=2\nLDS R8, [R2] ; stall=2 write=0\n" + set + kLate, kWaitFull + kRead}),
        kRace}});
}

/// Wefts 0 to 3 multiply, and weft 4 writes their B, in registers 300 and 301 or in shared memory.
std::string with_products(const std::string& multiply, const std::string& write) {
  return "UMOV UR10, URZ\nUMOV UR11, URZ\nISETP.EQ.AND P0, PT, R1, RZ, PT\nISETP.LT.AND P1, PT, R1, 0x4, "
         "PT\n@P1 BRA `(multiply)\n" +
         write + "EXIT\nmultiply:\nWARPGROUP.ARRIVE\n" + multiply;
}

TEST(Products, ReadTheirOperandsUntilAWaitOrASetShowsThemComplete) {
  const std::string from_registers = "HGMMA.64x8x16.F32 R24, R8, V300, RZ, !UPT, gsb0\n";
  const std::string from_memory = "HGMMA.64x8x16.F32 R24, R8, gdesc[UR8], RZ, !UPT, gsb0\n";
  const std::string write = kWaitFull + "SETVIEW 0x100\nMOV V45, RZ\n";
  const std::string wait = "WARPGROUP.DEPBAR.LE gsb0, 0x0\n";
  const std::string plain_set = "@P0 " + kSetFull;
  const std::string race = "race on register 301";
  expect_findings(
      race_check,
      {{"wait", with_products(from_registers + "?" + wait + plain_set + wait, write), race, 5},
       {"an older group",
        with_products(from_registers + from_memory + "?WARPGROUP.DEPBAR.LE gsb0, 0x1\n" + plain_set + wait,
                      write),
        race, 5},
       {"a newer group",
        with_products(
            from_memory + from_registers + "WARPGROUP.DEPBAR.LE gsb0, 0x1\n?" + wait + plain_set + wait,
            write),
        race, 5},
       {"queued set",
        with_products(from_registers + "+" + plain_set + "@P0 DEPBAR.SET.FULL.MMA V200, 0x1\n" + wait, write),
        race, 5},
       {"a queued set covers no later product",
        with_products(from_registers + "@P0 DEPBAR.SET.FULL.MMA V200, 0x1\n+" + from_registers + wait, write),
        race, 5},
       {"its own weft",
        with_products("@P0 SETVIEW 0x0\nHGMMA.64x8x16.F32 R24, R8, V200, RZ, !UPT, gsb0\n?" + wait + "@P0 " +
                          kWrite + wait,
                      ""),
        kRace, 5},
       {"its accumulator, under another window",
        with_products(from_memory + "SETWINDOW 0x4\n?" + wait + "@P0 MOV R20, RZ\n" + wait, ""),
        "race on register 24.*is asynchronous", 4},
       {"descriptor",
        with_products(from_memory + "?" + wait + plain_set + wait, kWaitFull + "STS [R2], R0\n"),
        "race on shared memory at 0x0", 5}});
}

TEST(LostSets, AreFoundOnlyWhereAWaitNeedsThem) {
  const std::string lock = kTakeEmpty + "LDS R8, [R2]\nSTS [R2], R0\n" + kSetEmpty;
  expect_findings(
      race_check,
      {{"lost",
        by_weft(
            {kTakeEmpty + kSetFull + kLate + "?" + kTakeEmpty + kSetFull, kTakeFull + kSetEmpty + kTakeFull}),
        "lost set of the full bit of register 200.*weft 1 takes the bit.*weft 0 sets it full again"},
       {"undone",
        by_weft({kSetEmpty + "BAR.ARV 0x1, 0x40\n" + kWaitFull, kLate + "?BAR.SYNC 0x1, 0x40\n" + kSetFull}),
        "lost set of the full bit.*weft 0 sets it empty.*weft 1 sets it full"},
       {"rival takes", "?" + lock + lock, "race on shared memory|lost set", 4},
       {"several setters", by_weft({kTakeFull, kSetFull, kLate + kSetFull}), "", 3},
       {"repeated waits", by_weft({kWrite + kSetFull + kSetFull, kWaitFull + kRead + kWaitFull + kRead}), "",
        3}});
}

const std::string kStore = "STS [R2], R0\n";
const std::string kLoad = "LDS R8, [R2]\n";
const std::string kSharedRace = "race on shared memory at 0x0";

TEST(SharedRaces, GoByByte) {
  expect_findings(
      race_check,
      {{"token", by_weft({kStore + kSetFull, kLate + "?" + kTakeFull + kLoad}), kSharedRace},
       {"without FIBER", by_weft({kStore + "BAR.ARV 0x1, 0x40", kLate + "?BAR.SYNC 0x1, 0x40\n" + kLoad}),
        kSharedRace, 2, "h100"},
       {"bytes", by_weft({"STS.U8 [R2], R0", "STS.U8 [R2+0x1], R0\n+STS.U16 [R2], R0"}), kSharedRace},
       {"matrix",
        by_weft({"STS [0x3c], R0\n" + kSetFull,
                 "?" + kWaitFull + "SHF.L.U32 R3, R2, 0x2, RZ\nLDSM.16.M88 R8, [R3]"}),
        "at 0x3c"},
       {"a load that decides a branch after its loop is no poll",
        by_weft({kStore + kSetFull, kLate + "MOV R9, RZ\n?" + kTakeFull + "again:\n" + kLoad +
                                        "ISETP.EQ.AND P1, PT, R9, RZ, PT\nMOV R9, 0x1\n@P1 BRA `(again)\n"
                                        "ISETP.EQ.AND P1, PT, R8, RZ, PT\n@P1 BRA `(done)\nNOP\ndone:\nNOP"}),
        kSharedRace},
       {"nor one that decides a branch of an outer loop",
        by_weft({kStore + kSetFull, kLate + "MOV R9, RZ\n?" + kTakeFull + "again:\n" + kLoad +
                                        "ISETP.EQ.AND P1, PT, R9, RZ, PT\nMOV R9, 0x1\n@P1 BRA `(again)\n"
                                        "ISETP.EQ.AND P1, PT, R8, 0x7777, PT\n@P1 BRA `(again)"}),
        kSharedRace},
       {"atomics", "ATOMS.ADD RZ, [R2], R0\n?" + kBarrier + kLoad, kSharedRace},
       {"equal stores", "STS [R2], R2\n" + kLoad + "+" + kStore, "race on shared memory at 0x4"}});
}

/// An mbarrier at 0x400 for 32 arrivals.
const std::string kInitialise =
    "UMOV UR4, 0x1fffc0\nUMOV UR5, 0x7fff0000\nSYNCS.EXCH.64 URZ, [0x400], UR4\n" + kBarrier;
const std::string kArrive = "SYNCS.ARRIVE.TRANS64.A1T0 RZ, [0x400], RZ\n";
const std::string kAwaitPhase = "again:\nSYNCS.PHASECHK.TRANS64.TRYWAIT P0, [0x400], RZ\n@!P0 BRA `(again)\n";

TEST(SharedRaces, CopiesLastUntilTheyAreAwaited) {
  const std::string copy = "LDGSTS.E [R2], [R6.64]\n";
  const std::string commit = "LDGDEPBAR ; stall=2 write=0\n";
  const std::string set = "DEPBAR.SET.FULL V200, 0x1 ; stall=2\n";
  const std::string bulk = "ULDC.64 UR6, c[0x0][0x210]\nUMOV UR8, URZ\nUMOV UR9, 0x400\nUMOV UR10, 0x8\n";
  const std::string bulk_load =
      bulk + "MOV R8, 0x4\nSYNCS.ARRIVE.TRANS64 RZ, [0x400], R8\nUBLKCP.S.G [UR8], [UR6], UR10\n";
  expect_findings(
      race_check,
      {{"cp.async", by_weft({copy + commit + "?DEPBAR.LE SB0, 0x0 ; stall=2\n" + set, kWaitFull + kLoad}),
        kSharedRace},
       {"an older group",
        by_weft({copy + commit + "?" + commit + "DEPBAR.LE SB0, 0x1 ; stall=2\n" + set, kWaitFull + kLoad}),
        kSharedRace},
       {"its own weft", copy + commit + "?DEPBAR.LE SB0, 0x0 ; stall=2\nLDS R8, [R2] ; stall=2", kSharedRace,
        1},
       {"cp.async and an mbarrier",
        kInitialise + by_weft({copy + "ARRIVES.LDGSTSBAR.64.ARVCNT [0x400]\n+" + copy, kAwaitPhase + kLoad}),
        kSharedRace},
       {"mbarrier", kInitialise + by_weft({kStore + kArrive + "+" + kStore, kAwaitPhase + kLoad}),
        kSharedRace},
       {"TMA load", kInitialise + by_weft({bulk_load, kLate + "+" + kLoad + kAwaitPhase + kLoad}),
        kSharedRace},
       {"TMA load after a read",
        kInitialise + by_weft({kLate + "?" + kWaitFull + bulk_load, kLoad + kSetFull + kAwaitPhase}),
        kSharedRace},
       {"TMA store",
        bulk + "UBLKCP.G.S [UR6], [UR8], UR10\nUTMACMDFLUSH ; stall=2 read=0\n?DEPBAR.LE SB0, 0x0 ; "
               "stall=2\nSTS [R2], R0 ; stall=2",
        kSharedRace, 1}});
}

}  // namespace races_test
}  // namespace fiber::check::test
