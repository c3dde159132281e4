#include "tools/compiler/hoist_twins.hpp"

#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace hoist_twins_test {

const PassCase kCases[] = {
    {"AStepOnBothSidesMovesAboveTheBranch",
     {rename_webs, hoist_twins},
     R"(MOV R0, RZ
        @P0 BRA `(other)
        STS [RZ], RZ
        IADD3 R0, R0, 0x2, RZ
        BRA `(join)
        other:
        VIADD R0, R0, 0x2
        STS [0x4], RZ
        join:
        STS [R0], RZ
        EXIT)",
     R"(MOV R0, RZ
        IADD3 R1, R0, 0x2, RZ
        @P0 BRA `(other)
        STS [RZ], RZ
        BRA `(join)
        other:
        STS [0x4], RZ
        join:
        STS [R1], RZ
        EXIT)",
     isa::Architecture::kSm90a},
    {"NotIfTheyOrTheirSourcesDiffer",
     {rename_webs, hoist_twins},
     R"(MOV R0, RZ
        @P0 BRA `(other)
        STS [R0], RZ
        IADD3 R1, R0, 0x2, RZ
        LDS R2, [RZ]
        IADD3 R3, R2, 0x1, RZ
        BRA `(join)
        other:
        IADD3 R1, R0, 0x3, RZ
        LDS R2, [0x4]
        IADD3 R3, R2, 0x1, RZ
        join:
        STS [R1], R2
        STS [R3], RZ
        EXIT)",
     nullptr},
};
const PassSuite kSuite("HoistTwins", kCases);

}  // namespace hoist_twins_test
}  // namespace fiber::compiler
