#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

const PassCase kCases[] = {
    {"ParametersAreRecomputedAfterSetfibernum",
     {rename_webs, lower, rematerialise, remove_dead_code},
     R"(MOV R0, c[0x0][0x160]
        IADD3 R1, R0, 0x4, RZ
        MOV R2, 0x40
        STS [0x4f0000], R2
        STS [R1], RZ
        EXIT)",
     "SETFIBERNUM 0x40\nMOV R0, c[0x0][0x160]\nIADD3 R1, R0, 0x4, RZ\nSTS [R1], RZ\nEXIT"},
    {"ASourceMayTakeOtherValuesLater",
     {rename_webs, lower, rematerialise, remove_dead_code},
     R"(MOV R0, 0x1
        IADD3 R1, R0, c[0x0][0x160], RZ
        loop:
        LDS R0, [R0]
        @P0 BRA `(loop)
        MOV R2, 0x40
        STS [0x4f0000], R2
        STS [R1], R0
        EXIT)",
     R"(MOV R0, 0x1
        loop:
        LDS R0, [R0]
        @P0 BRA `(loop)
        SETFIBERNUM 0x40
        MOV R1, 0x1
        IADD3 R2, R1, c[0x0][0x160], RZ
        STS [R2], R0
        EXIT)"},
    {"ButNotBeforeItIsRead",
     {rename_webs, lower, rematerialise, remove_dead_code},
     R"(MOV R0, 0x1
        @P0 LDS R0, [RZ]
        IADD3 R1, R0, 0x4, RZ
        MOV R2, 0x40
        STS [0x4f0000], R2
        STS [R1], RZ
        EXIT)",
     "MOV R0, 0x1\n@P0 LDS R0, [RZ]\nIADD3 R1, R0, 0x4, RZ\nSETFIBERNUM 0x40\nSTS [R1], RZ\nEXIT"},
};
const PassSuite kSuite("Rematerialise", kCases);

}  // namespace
}  // namespace fiber::compiler
