#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace remove_views_test {

const std::vector<Pass> kRemoveViews{rename_webs, remove_views};

const PassCase kCases[] = {

    {"AViewThatAllPathsHaveIsNotSetAgain", kRemoveViews,
     "SETVIEW 0x4\nMOV V0, RZ\n@P0 BRA `(.L_a)\nSETVIEW 0x4\nMOV V1, RZ\n.L_a:\nSETVIEW 0x4\nMOV V2, "
     "RZ\nEXIT",
     "SETVIEW 0x4\nMOV V0, RZ\n@P0 BRA `(.L_a)\nMOV V1, RZ\n.L_a:\nMOV V2, RZ\nEXIT"},
    {"AViewThatOnePathChangesIsSetAgain", kRemoveViews,
     "SETVIEW 0x4\nMOV V0, RZ\n@P0 BRA `(.L_a)\nSETVIEW 0x8\nMOV V1, RZ\n.L_a:\nSETVIEW 0x4\nMOV V2, "
     "RZ\nEXIT",
     nullptr},
    {"AViewLeavesItsLoop", kRemoveViews,
     "ULDC UR0, c[0x0][0x0]\n.L_a:\nSETVIEW UR0\nMOV V0, RZ\n@P0 BRA `(.L_a)\nEXIT",
     "ULDC UR0, c[0x0][0x0]\nSETVIEW UR0\n.L_a:\nMOV V0, RZ\n@P0 BRA `(.L_a)\nEXIT"},
    {"AViewThatStepsStaysInItsLoop", kRemoveViews,
     "UMOV UR0, URZ\n.L_a:\nSETVIEW UR0\nMOV V0, RZ\nUIADD3 UR0, UR0, 0x4, URZ\n@P0 BRA `(.L_a)\nEXIT",
     nullptr},
    {"TwoViewsTakeTurnsInALoop", kRemoveViews,
     "MOV R0, RZ\n.L_a:\nSETVIEW 0x4\nMOV V0, RZ\nSETVIEW 0x8\nMOV V0, RZ\n@P0 BRA `(.L_a)\nEXIT", nullptr},
    {"AViewThatMayBeUndefinedStaysInItsLoop", kRemoveViews,
     R"(@P0 BRA `(.L_a)
        ULDC UR0, c[0x0][0x0]
        .L_a:
        MOV R0, RZ
        .L_b:
        @P1 BRA `(.L_c)
        SETVIEW UR0
        MOV V0, RZ
        .L_c:
        @P2 BRA `(.L_b)
        EXIT)",
     nullptr},
    {"AWokenWeftHasNoView", kRemoveViews,
     "SETVIEW 0x4\nMOV V0, RZ\nSETFIBERNUM 0x40\nSETVIEW 0x4\nMOV R0, V0\nEXIT", nullptr},
    {"PartedLanesSetTheirOwnViews", kRemoveViews,
     R"(SETVIEW 0x4
        MOV R0, V0
        ISETP.NE.AND P0, PT, R0, RZ, PT
        @P0 BRA `(.L_a)
        SETVIEW 0x4
        MOV V1, RZ
        .L_a:
        WARPSYNC 0xffffffff
        SETVIEW 0x4
        MOV V2, RZ
        EXIT)",
     nullptr},
};
const PassSuite kSuite("RemoveViews", kCases);

}  // namespace remove_views_test
}  // namespace fiber::compiler
