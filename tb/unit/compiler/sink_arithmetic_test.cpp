#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace sink_arithmetic_test {

const PassCase kCases[] = {
    {"HoistedArithmeticSinksToItsStretch",
     {rename_webs, sink_arithmetic},
     R"(IADD3 R1, R0, 0x1, RZ
        IADD3 R2, R0, 0x2, RZ
        IADD3 R3, R0, 0x3, RZ
        MOV V0, R1
        DEPBAR.SET.FULL V0, 0x1
        MOV V1, R2
        DEPBAR.SET.FULL V1, 0x1
        MOV V2, R3
        EXIT)",
     R"(IADD3 R0, R1, 0x1, RZ
        MOV V0, R0
        DEPBAR.SET.FULL V0, 0x1
        IADD3 R2, R1, 0x2, RZ
        MOV V1, R2
        DEPBAR.SET.FULL V1, 0x1
        IADD3 R3, R1, 0x3, RZ
        MOV V2, R3
        EXIT)"},
};
const PassSuite kSuite("SinkArithmetic", kCases);

}  // namespace sink_arithmetic_test
}  // namespace fiber::compiler
