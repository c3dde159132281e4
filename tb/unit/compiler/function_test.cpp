#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace function_test {

const PassCase kCases[] = {
    {"CallsAreInlined",
     {},
     R"(CALL.REL.NOINC `(sub)
        EXIT
        sub:
        IADD3 R0, R0, 0x1, RZ
        RET.REL.NODEC R2 `(k))",
     R"(BRA `(.L_call_1_2)
        .L_return_1:
        EXIT
        .L_call_1_2:
        IADD3 R0, R0, 0x1, RZ
        BRA `(.L_return_1))"},
    {"NestedCallsReturnToTheirOwnCallers",
     {},
     R"(CALL.REL.NOINC `(outer)
        EXIT
        outer:
        CALL.REL.NOINC `(inner)
        RET.REL.NODEC R2 `(k)
        inner:
        RET.REL.NODEC R4 `(k))",
     R"(BRA `(.L_call_1_2)
        .L_return_1:
        EXIT
        .L_call_1_2:
        BRA `(.L_call_3_4)
        .L_return_3:
        BRA `(.L_return_1)
        .L_call_3_4:
        BRA `(.L_return_3))"},
    {"AJumpTableBecomesASearch",
     {},
     R"(.constant 2 30000000 20000000 30000000 40000000
        LDC R4, c[0x2][R9]
        BRX R4 -0x20
        one:
        EXIT
        two:
        EXIT
        three:
        EXIT)",
     R"(LDC R4, c[0x2][R9]
        MOV R0, R4
        ISETP.GE.AND P0, PT, R0, 0x30, PT
        @P0 BRA `(.L_switch_1_1)
        BRA `(one)
        .L_switch_1_1:
        ISETP.GE.AND P0, PT, R0, 0x40, PT
        @P0 BRA `(three)
        BRA `(two)
        one:
        EXIT
        two:
        EXIT
        three:
        EXIT)"},
    {"AJumpNeedsItsTable",
     {},
     R"(BRX R2 -0x10
        EXIT)",
     "error: cannot find this branch's table"},
};
const PassSuite kSuite("Function", kCases);

}  // namespace function_test
}  // namespace fiber::compiler
