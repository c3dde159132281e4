// Each pass on small listings. Marks are as fiber/marks.h lays them out:
//   0x410000 the pool      0x450000 take_full    0x4b0000 set_full    0x4d0000 set_empty
//   0x4f0000 setfibernum   0x510000 a role       0x530000 the layout  0x550000 zero
//   0x570000 the weft's id
#include "tools/compiler/passes.hpp"

#include <map>

#include "models/base/text.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"

namespace fiber::compiler {
namespace {

using testing::HasSubstr;

/// Virtual registers are numbered in order of appearance, a tuple at a time.
std::string shown(Function function, bool with_control) {
  std::map<unsigned, unsigned> numbers;
  std::map<File, unsigned> counts;
  const auto number_of = [&](const Run& run) {
    if (run.index < kFirstVirtual) return run.index;
    const Tuple& tuple = function.tuples()[function.tuple_index(run.index)];
    if (!numbers.contains(tuple.first)) {
      numbers[tuple.first] = (counts[run.file] + tuple.width - 1) / tuple.width * tuple.width;
      counts[run.file] = numbers[tuple.first] + tuple.width;
    }
    return numbers[tuple.first] + run.index - tuple.first;
  };
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) op.rename(number_of);
  }
  std::string text;
  for (const isa::Statement& statement : function.statements()) {
    for (const std::string& label : statement.labels) text += label + ":\n";
    text += isa::to_text(statement) + (with_control ? " ; " + isa::to_text(statement.control) : "") + "\n";
  }
  return text;
}

std::string without_indents(std::string_view text) {
  std::string result;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) result.append(trim(line)).push_back('\n');
  }
  return result;
}

using Pass = void (*)(Function&);

void lower(Function& function) { lower_marks(function); }

struct PassCase {
  const char* name;
  std::vector<Pass> passes;
  const char* before;
  const char* after;  ///< with control bits if it has a semicolon; null: as before
};

const std::vector<Pass> kFoldReads{rename_webs, fold_reads, remove_dead_code};
const std::vector<Pass> kFoldWrites{rename_webs, fold_writes};
const std::vector<Pass> kLower{rename_webs, lower, remove_dead_code};

const PassCase kPassCases[] = {
    {"CallsAreInlined",
     {},
     R"(CALL.REL.NOINC `(sub)
        EXIT
        sub:
        IADD3 R0, R0, 0x1, RZ
        RET.REL.NODEC R2 `(k))",
     R"(BRA `(.L_call_1_2)
        .L_return_1:
        EXIT
        .L_call_1_2:
        IADD3 R0, R0, 0x1, RZ
        BRA `(.L_return_1))"},
    {"NestedCallsReturnToTheirOwnCallers",
     {},
     R"(CALL.REL.NOINC `(outer)
        EXIT
        outer:
        CALL.REL.NOINC `(inner)
        RET.REL.NODEC R2 `(k)
        inner:
        RET.REL.NODEC R4 `(k))",
     R"(BRA `(.L_call_1_2)
        .L_return_1:
        EXIT
        .L_call_1_2:
        BRA `(.L_call_3_4)
        .L_return_3:
        BRA `(.L_return_1)
        .L_call_3_4:
        BRA `(.L_return_3))"},
    {"WebsSplitUnrelatedValuesAndKeepLoopsWhole",
     {rename_webs},
     R"(MOV R9, 0x1
        STS [R9], RZ
        MOV R9, 0x2
        loop:
        IADD3 R9, R9, 0x1, RZ
        @P3 BRA `(loop)
        EXIT)",
     R"(MOV R0, 0x1
        STS [R0], RZ
        MOV R1, 0x2
        loop:
        IADD3 R1, R1, 0x1, RZ
        @P0 BRA `(loop)
        EXIT)"},
    {"WebsKeepTheHalvesOfAPairTogether",
     {rename_webs},
     "MOV R7, 0x1\nMOV R6, 0x2\nSTS.64 [RZ], R6\nEXIT",
     "MOV R1, 0x1\nMOV R0, 0x2\nSTS.64 [RZ], R0\nEXIT"},
    {"AGuardedWriteKeepsTheOldValueAlive",
     {rename_webs, remove_dead_code},
     "ISETP.EQ.AND P0, PT, RZ, 0x1, PT\nMOV R0, 0x1\n@P0 MOV R0, 0x2\nSTS [RZ], R0\nEXIT",
     nullptr},
    {"OppositeGuardsTogetherKill",
     {rename_webs, remove_dead_code},
     "ISETP.EQ.AND P0, PT, RZ, 0x1, PT\nMOV R0, 0x1\n@P0 MOV R0, 0x2\n@!P0 MOV R0, 0x3\nSTS [RZ], R0\nEXIT",
     "ISETP.EQ.AND P0, PT, RZ, 0x1, PT\n@P0 MOV R0, 0x2\n@!P0 MOV R0, 0x3\nSTS [RZ], R0\nEXIT"},
    {"OppositeGuardsOfAChangedPredicateDoNot",
     {rename_webs, remove_dead_code},
     R"(ISETP.EQ.AND P0, PT, RZ, 0x1, PT
        MOV R0, 0x1
        @P0 MOV R0, 0x2
        ISETP.EQ.OR P0, PT, RZ, RZ, P0
        @!P0 MOV R0, 0x3
        STS [RZ], R0
        EXIT)",
     R"(ISETP.EQ.AND P0, PT, RZ, 0x1, PT
        MOV R0, 0x1
        @P0 MOV R0, 0x2
        ISETP.EQ.OR P1, PT, RZ, RZ, P0
        @!P1 MOV R0, 0x3
        STS [RZ], R0
        EXIT)"},
    {"DeadArithmeticGoesAndLoadsStay",
     {rename_webs, remove_dead_code},
     "MOV R0, 0x1\nIADD3 R1, R0, 0x1, RZ\nLDS R2, [RZ]\nEXIT",
     "LDS R0, [RZ]\nEXIT"},
    {"ConstantMarksNeedNoRegisters", kLower,
     R"(UMOV UR4, URZ
        MOV R0, 0x3
        STS [UR4+0x450810], R0
        LDS.64 R2, [0x410810]
        STS.64 [RZ], R2
        STS [0x4d0810], R0
        EXIT)",
     R"(SETVIEW 0x0
        DEPBAR.WAIT.FULL.TAKE V516, 0x3
        MOV R0, V516
        MOV R1, V517
        STS.64 [RZ], R0
        DEPBAR.SET.EMPTY V516, 0x3
        EXIT)"},
    {"AViewIsComputedOutsideTheLoop", kLower,
     R"(LDS R0, [0x570000]
        SHF.L.U32 R1, R0, 0xb, RZ
        IADD3 R2, R1, 0x14, RZ
        loop:
        STS [R2+0x410000], RZ
        BRA `(loop))",
     R"(S2R R0, SR_WEFTID
        SHF.L.U32 R1, R0, 0xb, RZ
        R2UR UR0, R1
        USHF.R.U32.HI UR1, URZ, 0x2, UR0
        ULOP3.LUT UR2, UR1, 0x7fc, URZ, 0xc0, !UPT
        loop:
        SETVIEW UR2
        MOV V5, RZ
        BRA `(loop))"},
    {"AMarkIsFoundInsideAnIndex", kLower,
     R"(SHF.L.U32 R1, R0, 0x4, RZ
        IADD3 R2, R1, 0x410000, R1
        STS [R2+0x4], RZ
        EXIT)",
     R"(SHF.L.U32 R0, R1, 0x4, RZ
        IADD3 R2, R0, 0x410000, R0
        R2UR UR0, R2
        USHF.R.U32.HI UR1, URZ, 0x2, UR0
        ULOP3.LUT UR2, UR1, 0x7fc, URZ, 0xc0, !UPT
        SETVIEW UR2
        MOV V1, RZ
        EXIT)"},
    {"AMarkMayBorrowALoopCountersFirstValue", kLower,
     R"(UMOV UR4, URZ
        STS [UR4+0x410004], RZ
        loop:
        UIADD3 UR4, UR4, 0x1, URZ
        STS [UR4], RZ
        BRA `(loop))",
     R"(UMOV UR0, URZ
        SETVIEW 0x0
        MOV V1, RZ
        loop:
        UIADD3 UR0, UR0, 0x1, URZ
        STS [UR0], RZ
        BRA `(loop))"},
    {"AnIndexFromAnEarlierRoundKeepsItsOwnView", kLower,
     R"(loop:
        LDS R0, [RZ]
        SHF.L.U32 R1, R0, 0x4, RZ
        @P0 STS [R2+0x410000], RZ
        IADD3 R2, R1, 0x10, RZ
        BRA `(loop))",
     R"(loop:
        LDS R0, [RZ]
        SHF.L.U32 R1, R0, 0x4, RZ
        SETVIEW UR0
        @P0 MOV V0, RZ
        IADD3 R2, R1, 0x10, RZ
        R2UR UR1, R2
        USHF.R.U32.HI UR2, URZ, 0x2, UR1
        ULOP3.LUT UR0, UR2, 0x7fc, URZ, 0xc0, !UPT
        BRA `(loop))"},
    {"ASumThatIsComputedTwiceSharesItsBasesView", kLower,
     R"(LDS R0, [RZ]
        SHF.L.U32 R1, R0, 0x4, RZ
        IADD3 R2, R1, 0x410004, RZ
        @P0 IADD3 R2, R1, 0x410004, RZ
        STS [R2], RZ
        EXIT)",
     R"(LDS R0, [RZ]
        SHF.L.U32 R1, R0, 0x4, RZ
        R2UR UR0, R1
        USHF.R.U32.HI UR1, URZ, 0x2, UR0
        ULOP3.LUT UR2, UR1, 0x7fc, URZ, 0xc0, !UPT
        SETVIEW UR2
        MOV V1, RZ
        EXIT)"},
    {"APathSetsItsViewAgainAfterOthersMayHaveRun",
     {rename_webs, lower, gather_lanes},
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        @P0 BRA `(join)
        STS [0x410000], RZ
        YIELD
        STS [0x410004], RZ
        join:
        EXIT)",
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        @P0 BRA `(join)
        SETVIEW 0x0
        MOV V0, RZ
        YIELD
        SETVIEW 0x0
        MOV V1, RZ
        join:
        EXIT)"},
    {"LanesThatRunAheadSpareTheUniformRegistersOfTheRest",
     {rename_webs, allocate_registers},
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        UMOV UR4, 0x4
        @P0 BRA `(join)
        STS [UR4], RZ
        join:
        UMOV UR5, 0x8
        STS [UR5], RZ
        EXIT)",
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        UMOV UR0, 0x4
        @P0 BRA `(join)
        STS [UR0], RZ
        join:
        UMOV UR1, 0x8
        STS [UR1], RZ
        EXIT)"},
    {"AFarDestinationMovesTheView", kLower, "STS [0x410410], RZ\nEXIT", "SETVIEW 0x100\nMOV V4, RZ\nEXIT"},
    {"ParametersAreRecomputedAfterSetfibernum",
     {rename_webs, lower, rematerialise, remove_dead_code},
     R"(MOV R0, c[0x0][0x160]
        IADD3 R1, R0, 0x4, RZ
        MOV R2, 0x40
        STS [0x4f0000], R2
        STS [R1], RZ
        EXIT)",
     "SETFIBERNUM 0x40\nMOV R0, c[0x0][0x160]\nIADD3 R1, R0, 0x4, RZ\nSTS [R1], RZ\nEXIT"},
    {"AReaderMovesAboveTheRelease", kFoldReads,
     R"(MOV R0, V600
        MOV R1, V601
        DEPBAR.SET.EMPTY V600, 0x1
        MOV R4, 0x1
        HMMA.16816.F32 R8, R4, R0, RZ
        STS.128 [RZ], R8
        EXIT)",
     R"(MOV R0, 0x1
        HMMA.16816.F32 R4, R0, V600, RZ
        DEPBAR.SET.EMPTY V600, 0x1
        STS.128 [RZ], R4
        EXIT)"},
    {"AReaderThatNeedsALaterLoadKeepsItsCopy", kFoldReads,
     "MOV R0, V600\nDEPBAR.SET.EMPTY V600, 0x1\nLDS R1, [RZ]\nIADD3 R2, R0, R1, RZ\nSTS [RZ], R2\nEXIT",
     nullptr},
    {"AReaderStaysBelowAWarpsync", kFoldReads,
     "MOV R0, V600\nWARPSYNC 0xffffffff\nIADD3 R1, R0, 0x1, RZ\nSTS [RZ], R1\nEXIT", nullptr},
    {"AMisalignedPairKeepsItsCopies", kFoldReads,
     "MOV R0, V601\nMOV R1, V602\nHMMA.16816.F32 R4, R8, R0, RZ\nSTS.128 [RZ], R4\nEXIT", nullptr},
    {"AReadStaysBeforeAnOverwrite", kFoldReads,
     "MOV R0, V4\nMOV V4, RZ\nIADD3 R1, R0, 0x1, RZ\nSTS [RZ], R1\nEXIT",
     "IADD3 R0, V4, 0x1, RZ\nMOV V4, RZ\nSTS [RZ], R0\nEXIT"},
    {"AWriterMovesBelowTheWait", kFoldWrites,
     "IADD3 R0, R1, 0x1, RZ\nDEPBAR.WAIT.EMPTY V0, 0x1\nMOV V0, R0\nEXIT",
     "DEPBAR.WAIT.EMPTY V0, 0x1\nIADD3 V0, R0, 0x1, RZ\nEXIT"},
    {"AValueWithAnotherReaderKeepsItsCopy", kFoldWrites,
     "IADD3 R0, R1, 0x1, RZ\nMOV V0, R0\nSTS [RZ], R0\nEXIT", nullptr},
    {"AWriterStaysBeforeTheReleaseOfItsSource", kFoldWrites,
     "IADD3 R0, V600, 0x1, RZ\nDEPBAR.SET.EMPTY V600, 0x1\nMOV V0, R0\nEXIT", nullptr},
    {"HoistedArithmeticSinksToItsStretch",
     {rename_webs, sink_arithmetic},
     R"(IADD3 R1, R0, 0x1, RZ
        IADD3 R2, R0, 0x2, RZ
        IADD3 R3, R0, 0x3, RZ
        MOV V0, R1
        DEPBAR.SET.FULL V0, 0x1
        MOV V1, R2
        DEPBAR.SET.FULL V1, 0x1
        MOV V2, R3
        EXIT)",
     R"(IADD3 R0, R1, 0x1, RZ
        MOV V0, R0
        DEPBAR.SET.FULL V0, 0x1
        IADD3 R2, R1, 0x2, RZ
        MOV V1, R2
        DEPBAR.SET.FULL V1, 0x1
        IADD3 R3, R1, 0x3, RZ
        MOV V2, R3
        EXIT)"},
    {"ALoadMovesBetweenMatrixInstructionsAndASetStaysLast",
     {rename_webs, fill_shadows},
     R"(HMMA.16816.F32 R0, R4, V600, R0
        HMMA.16816.F32 R8, R4, V602, R8
        LDS R12, [RZ]
        DEPBAR.SET.EMPTY V600, 0x1
        EXIT)",
     R"(HMMA.16816.F32 R0, R4, V600, R8
        LDS R12, [RZ]
        HMMA.16816.F32 R16, R4, V602, R20
        DEPBAR.SET.EMPTY V600, 0x1
        EXIT)"},
    {"ABarriersTallyIsReadAfterIt",
     {rename_webs, fill_shadows},
     "HMMA.16816.F32 R0, R4, R8, RZ\nSTS [RZ], R0\nBAR.RED.POPC 0x0, P0\nB2R.RESULT R10\nEXIT",
     nullptr},
    {"ASavedConvergenceBarrierIsRestored",
     {rename_webs, remove_dead_code},
     "BMOV.32.CLEAR R0, B6\nBMOV.32 B6, R0\nEXIT",
     nullptr},
    {"ASetWaitsForAGenericAtomic",
     {assign_scoreboards, assign_stalls},
     "ATOM.E.ADD PT, RZ, [R2.64], R4\nDEPBAR.SET.FULL V0, 0x1\nEXIT",
     "ATOM.E.ADD PT, RZ, [R2.64], R4 ; stall=2 read=0\nDEPBAR.SET.FULL V0, 0x1 ; stall=1 wait=0\nEXIT ; "
     "stall=5"},
    {"RegistersArePackedAndAligned",
     {rename_webs, allocate_registers},
     "MOV R40, 0x1\nLDS.128 R20, [R40]\nSTS.128 [R40], R20\nEXIT",
     "MOV R4, 0x1\nLDS.128 R0, [R4]\nSTS.128 [R4], R0\nEXIT"},
    {"ControlBitsFollowDependences",
     {assign_scoreboards, assign_stalls, assign_reuse},
     R"(LDS R0, [R1]
        IADD3 R2, R0, R3, RZ
        IADD3 R4, R0, R5, RZ
        IMAD R6, R4, R4, RZ
        STS [RZ], R6
        DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     R"(LDS R0, [R1] ; stall=2 write=0
        IADD3 R2, R0.reuse, R3, RZ ; stall=2 wait=0
        IADD3 R4, R0, R5, RZ ; stall=5
        IMAD R6, R4, R4, RZ ; stall=5
        STS [RZ], R6 ; stall=2 read=0
        DEPBAR.SET.FULL V0, 0x1 ; stall=1 wait=0
        EXIT ; stall=5)"},
    {"APrefetchGetsAScoreboardOfItsOwn",
     {assign_scoreboards, assign_stalls},
     "LDG.E R0, [R2.64]\nLDS R1, [RZ]\nSTS [RZ], R1\nSTS [RZ], R0\nEXIT",
     R"(LDG.E R0, [R2.64] ; stall=1 write=0
        LDS R1, [RZ] ; stall=2 write=1
        STS [RZ], R1 ; stall=1 wait=1
        STS [RZ], R0 ; stall=1 wait=0
        EXIT ; stall=5)"},
    {"ALongDistanceRoundALoopGetsANop",
     {assign_scoreboards, assign_stalls},
     "loop:\nHMMA.16816.F32 R0, R4, R8, R0\nBRA `(loop)",
     R"(loop:
        HMMA.16816.F32 R0, R4, R8, R0 ; stall=1
        NOP ; stall=8
        BRA `(loop) ; stall=15 yield)"},
};

TEST(Passes, RewriteSmallListings) {
  for (const PassCase& test : kPassCases) {
    SCOPED_TRACE(test.name);
    Function function(program_of(test.before));
    for (const Pass pass : test.passes) pass(function);
    const std::string expected = without_indents(test.after != nullptr ? test.after : test.before);
    EXPECT_EQ(shown(function, expected.find(';') != std::string::npos), expected);
  }
}

Compilation rewritten(const std::string& body, unsigned wefts_per_subpartition = 64) {
  return rewrite({.file = "k.cu", .kernels = {program_of(body).text}}, wefts_per_subpartition);
}

const std::string kEightWefts = "MOV R0, 0x100\nSTS [0x4f0000], R0\n";

TEST(Windows, OnlyARolesWeftsGetItsRegisters) {
  const RegisterMap map = rewritten(kEightWefts + R"(
      STS [0x530028], RZ
      LDS R0, [0x570000]
      ISETP.LT.U32.AND P0, PT, R0, 0x4, PT
      @P0 EXIT
      MOV R1, 0x4
      STS [0x510010], R1
      LDS.128 R8, [RZ]
      LDS.128 R12, [0x10]
      LDS.128 R16, [0x20]
      STS.128 [RZ], R16
      STS.128 [0x10], R8
      STS.128 [0x20], R12
      EXIT)")
                              .maps.at(0);
  EXPECT_EQ(map.pool_registers, 10);
  const PhaseMap& phase = map.phases.at(0);
  ASSERT_EQ(phase.groups.size(), 2);
  EXPECT_EQ(phase.groups[0].registers, 4);
  EXPECT_EQ(phase.groups[1].first, 4);
  EXPECT_EQ(phase.groups[1].registers, 12);
  EXPECT_EQ(phase.registers, 12 + 4 + 12);
}

TEST(Windows, AMachineWithFewerWeftsIsHonoured) {
  EXPECT_THAT(error_of([] { rewritten(kEightWefts + "EXIT", 1); }),
              HasSubstr("more than this machine's 128"));
}

TEST(Windows, ManyWeftsHaveFewUniformRegisters) {
  std::string body = "MOV R0, 0x2000\nSTS [0x4f0000], R0\n";
  for (int i = 0; i < 17; ++i) body += "S2UR UR" + std::to_string(i) + ", SR_CTAID.X\n";
  for (int i = 0; i < 17; ++i) body += "STS [UR" + std::to_string(i) + "], RZ\n";
  EXPECT_THAT(error_of([&] { rewritten(body + "EXIT"); }),
              HasSubstr("has 16 uniform registers, and this code needs 17"));
}

TEST(Refusals, CoverHoppersAsynchronousInstructions) {
  for (const std::string code :
       {"HGMMA.64x8x16.F32 R0, gdesc[UR4], RZ, !UPT", "UTMALDG.1D [UR8], [UR4]", "UTMACCTL.PF [UR4]",
        "SYNCS.ARRIVE.TRANS64 RZ, [UR4], R0", "USETMAXREG.DEALLOC.CTAPOOL 0x18", "ELECT P0, URZ, PT"}) {
    const isa::Listing listing =
        isa::parse_listing(".fasm 1\n.target sm_90a\n.kernel k\n" + code + "\nEXIT\n.end\n", "k.fasm");
    EXPECT_THAT(error_of([&] { rewrite(listing, 64); }),
                HasSubstr("this needs " + code.substr(0, code.find(' '))));
  }
}

TEST(Refusals, NameTheirCause) {
  const std::string by_lane = "S2R R1, SR_LANEID\nISETP.EQ.AND P0, PT, R1, RZ, PT\n";
  const std::string set = "MOV R3, 0x1\nSTS [0x4b0000], R3\n";
  const std::pair<std::string, const char*> cases[] = {
      {"STS [0x410000], RZ\nEXIT", "until the first setfibernum"},
      {kEightWefts + "S2R R1, SR_TID.X\nSTS [RZ], R1\nEXIT", "threadIdx and blockDim"},
      {"LDS R1, [RZ]\n" + kEightWefts + "STS [RZ], R1\nEXIT", "does not survive"},
      {kEightWefts + "LDS R1, [RZ]\nSTS [R1.X4+0x410000], RZ\nEXIT", "multiple of 4 registers"},
      {kEightWefts +
           "LDS R1, [RZ]\nLEA R2, R1, 0x4, 0x4\nVIMNMX.RELU R3, R2, 0x4, PT\nSTS [R3+0x410000], RZ\nEXIT",
       "multiple of 4 registers"},
      {kEightWefts + by_lane + "STS [R1.X16+0x410000], RZ\nEXIT", "may differ between the lanes"},
      {kEightWefts + by_lane + "@P0 BRA `(skip)\n" + set + "skip:\nEXIT", "set is under a condition"},
      {kEightWefts + by_lane +
           "MOV R2, RZ\n@P0 BRA `(skip)\nMOV R2, 0x10\nskip:\nSTS [R2+0x410000], RZ\nEXIT",
       "may differ between the lanes"},
      // Lanes that skip the one definition keep what they had in an earlier round.
      {kEightWefts + by_lane + "loop:\nLDS R4, [RZ]\n@P0 BRA `(skip)\nSHF.L.U32 R2, R4, 0x4, RZ\nskip:\n" +
           "SHF.L.U32 R5, R2, 0x1, RZ\nSTS [R5+0x410000], RZ\n@P1 BRA `(loop)\nEXIT",
       "may differ between the lanes"},
      {kEightWefts + "MOV R3, 0x3\nSTS [0x4b007c], R3\nEXIT", "aligned block of 32"},
      {kEightWefts + "LDS R1, [0x550000]\nLOP3.LUT R2, R1, 0x410000, R5, 0xfe, !PT\nSTS [R2], RZ\nEXIT",
       "cannot follow this address"},
      {"again:\nCALL.REL.NOINC `(again)\nRET.REL.NODEC R2 `(k)", "this one recurs"},
      {"BRX R2 -0x10\nEXIT", "a branch to a computed address"},
      {"DMMA.884 R0, R4, R6, R0\nEXIT", "this needs DMMA"},
      {"ARRIVES.LDGSTSBAR.64 [UR4]\nEXIT", "this needs ARRIVES.LDGSTSBAR.64, which the compiler cannot"},
      {"R2UR.OR P0, UR4, R0\nEXIT", "this needs R2UR.OR"},
      {"DEPBAR {1}\nEXIT", "this needs DEPBAR"},
  };
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(error_of([&body = body] { rewritten(body); }), HasSubstr(cause)) << body;
  }
  EXPECT_EQ(error_of([&] {
              rewritten(kEightWefts + by_lane + "@P0 BRA `(join)\nSTS [RZ], RZ\njoin:\n" + set + "EXIT");
            }),
            "");
}

}  // namespace
}  // namespace fiber::compiler
