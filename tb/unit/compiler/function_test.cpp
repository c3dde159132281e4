#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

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
};
const PassSuite kSuite("Function", kCases);

}  // namespace
}  // namespace fiber::compiler
