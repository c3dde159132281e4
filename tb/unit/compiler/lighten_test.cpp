#include "tools/compiler/lighten.hpp"

#include "tb/unit/compiler/pass_cases.hpp"
#include "tools/compiler/phases.hpp"

namespace fiber::compiler {
namespace lighten_test {

void recompute(Function& function) { recompute_at_uses(function, launch_blocks(function), File::kVector, 2); }
void schedule_for_two(Function& function) { schedule_for_pressure(function, launch_blocks(function), 2); }

const std::vector<Pass> kRecompute{rename_webs, recompute, remove_dead_code};
const std::vector<Pass> kSchedule{rename_webs, schedule_for_two};

const PassCase kCases[] = {
    {"AnAddressFromAnIdIsComputedAtEachUse", kRecompute,
     "S2R R0, SR_LANEID\nSHF.L.U32 R1, R0, 0x2, RZ\nLDS R2, [R1]\nSTS [R1+0x80], R2\nEXIT",
     R"(S2R R0, SR_LANEID
        SHF.L.U32 R1, R0, 0x2, RZ
        LDS R2, [R1]
        S2R R3, SR_LANEID
        SHF.L.U32 R4, R3, 0x2, RZ
        STS [R4+0x80], R2
        EXIT)"},
    {"ALoadedValueIsNot", kRecompute,
     "LDS R0, [RZ]\nSHF.L.U32 R1, R0, 0x2, RZ\nSTS [R1], RZ\nSTS [R1+0x4], RZ\nEXIT", nullptr},
    {"HoistedLoadsGoBackToTheirUsers", kSchedule,
     R"(LDS R0, [RZ]
        LDS R1, [0x4]
        LDS R2, [0x8]
        IADD3 R3, R0, R1, RZ
        IADD3 R4, R3, R2, RZ
        STS [RZ], R4
        EXIT)",
     R"(LDS R0, [RZ]
        LDS R1, [0x4]
        IADD3 R2, R0, R1, RZ
        LDS R3, [0x8]
        IADD3 R4, R2, R3, RZ
        STS [RZ], R4
        EXIT)"},
    {"ALoadStaysAboveAStoreAndABarrier", kSchedule,
     R"(LDS R0, [RZ]
        LDS R1, [0x4]
        LDG.E R2, [RZ.64]
        BAR.SYNC 0x0
        STS [0x8], R0
        STS [0xc], R1
        STS [RZ], R2
        EXIT)",
     nullptr},
};

const PassSuite kSuite("Lighten", kCases);

}  // namespace lighten_test
}  // namespace fiber::compiler
