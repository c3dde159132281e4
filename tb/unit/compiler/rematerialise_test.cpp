#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace rematerialise_test {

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
    {"DefinitionsOnSeveralPathsMayAgree",
     {rename_webs, lower, rematerialise, remove_dead_code},
     R"(MOV R0, c[0x0][0x160]
        IADD3 R1, R0, 0x4, RZ
        @P0 BRA `(join)
        STS [R1], RZ
        LDC R3, c[0x0][0x160]
        IADD3 R1, R3, 0x4, RZ
        join:
        MOV R2, 0x40
        STS [0x4f0000], R2
        STS [R1], RZ
        EXIT)",
     R"(MOV R0, c[0x0][0x160]
        IADD3 R1, R0, 0x4, RZ
        @P0 BRA `(join)
        STS [R1], RZ
        join:
        SETFIBERNUM 0x40
        LDC R2, c[0x0][0x160]
        IADD3 R1, R2, 0x4, RZ
        STS [R1], RZ
        EXIT)"},
    {"OrDiffer",
     {rename_webs, lower, rematerialise, remove_dead_code},
     R"(MOV R0, c[0x0][0x160]
        @P0 BRA `(join)
        MOV R0, c[0x0][0x164]
        join:
        MOV R2, 0x40
        STS [0x4f0000], R2
        STS [R0], RZ
        EXIT)",
     R"(MOV R0, c[0x0][0x160]
        @P0 BRA `(join)
        MOV R0, c[0x0][0x164]
        join:
        SETFIBERNUM 0x40
        STS [R0], RZ
        EXIT)"},
};
const PassSuite kSuite("Rematerialise", kCases);

}  // namespace rematerialise_test
}  // namespace fiber::compiler
