#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

const std::vector<Pass> kLower{rename_webs, lower, remove_dead_code};

const PassCase kCases[] = {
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
    {"AFarDestinationMovesTheView", kLower, "STS [0x410410], RZ\nEXIT", "SETVIEW 0x100\nMOV V4, RZ\nEXIT"},
};
const PassSuite kSuite("LowerMarks", kCases);

}  // namespace
}  // namespace fiber::compiler
