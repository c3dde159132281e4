#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace remove_dead_code_test {

const PassCase kCases[] = {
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
    {"ASavedConvergenceBarrierIsRestored",
     {rename_webs, remove_dead_code},
     "BMOV.32.CLEAR R0, B6\nBMOV.32 B6, R0\nEXIT",
     nullptr},
};
const PassSuite kSuite("RemoveDeadCode", kCases);

}  // namespace remove_dead_code_test
}  // namespace fiber::compiler
