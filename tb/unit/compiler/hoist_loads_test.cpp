#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace hoist_loads_test {

const std::vector<Pass> kHoist{rename_webs, [](Function& function) { hoist_loads(function, 32); }};

const PassCase kCases[] = {

    {"AReadOnlyLoadAndItsAddressMoveIntoTheFirstShadow", kHoist,
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V602, V4
        DEPBAR.SET.EMPTY V600, 0x1
        IMAD.WIDE R4, R6, 0x4, RZ
        LDG.E.CONSTANT R7, [R4.64]
        EXIT)",
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V602, V4
        IMAD.WIDE R4, R6, 0x4, RZ
        LDG.E.CONSTANT R7, [R4.64]
        DEPBAR.SET.EMPTY V600, 0x1
        EXIT)"},
    {"AnotherLoadStaysAfterAWait", kHoist,
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V602, V4
        DEPBAR.WAIT.FULL V604, 0x1
        LDG.E R4, [R6.64]
        EXIT)",
     nullptr},
    {"ALoadStaysAfterTheLastReaderOfItsRegister", kHoist,
     R"(.L_a:
        HMMA.1688.F32 V0, V600, V602, V0
        HMMA.1688.F32 V4, V600, V603, V4
        HMMA.1688.F32 V8, V600, R0, V8
        LDG.E.CONSTANT R0, [R2.64]
        @P0 BRA `(.L_a)
        EXIT)",
     nullptr},
};
const PassSuite kSuite("HoistLoads", kCases);

}  // namespace hoist_loads_test
}  // namespace fiber::compiler
