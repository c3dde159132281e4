#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace allocate_registers_test {

const PassCase kCases[] = {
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
    {"RegistersArePackedAndAligned",
     {rename_webs, allocate_registers},
     "MOV R40, 0x1\nLDS.128 R20, [R40]\nSTS.128 [R40], R20\nEXIT",
     "MOV R4, 0x1\nLDS.128 R0, [R4]\nSTS.128 [R4], R0\nEXIT"},
};
const PassSuite kSuite("AllocateRegisters", kCases);

}  // namespace allocate_registers_test
}  // namespace fiber::compiler
