#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

const PassCase kCases[] = {
    {"ASetWaitsForAGenericAtomic",
     {assign_scoreboards, assign_stalls},
     "ATOM.E.ADD PT, RZ, [R2.64], R4\nDEPBAR.SET.FULL V0, 0x1\nEXIT",
     "ATOM.E.ADD PT, RZ, [R2.64], R4 ; stall=2 read=0\nDEPBAR.SET.FULL V0, 0x1 ; stall=1 wait=0\nEXIT ; "
     "stall=5"},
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
const PassSuite kSuite("ControlBits", kCases);

}  // namespace
}  // namespace fiber::compiler
