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
};
const PassSuite kSuite("Rematerialise", kCases);

}  // namespace
}  // namespace fiber::compiler
