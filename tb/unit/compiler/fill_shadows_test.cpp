#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

const PassCase kCases[] = {
    {"ALoadMovesBetweenMatrixInstructionsAndASetStaysLast",
     {rename_webs, fill_shadows},
     R"(HMMA.16816.F32 R0, R4, V600, R0
        HMMA.16816.F32 R8, R4, V602, R8
        LDS R12, [RZ]
        DEPBAR.SET.EMPTY V600, 0x1
        EXIT)",
     R"(HMMA.16816.F32 R0, R4, V600, R8
        LDS R12, [RZ]
        HMMA.16816.F32 R16, R4, V602, R20
        DEPBAR.SET.EMPTY V600, 0x1
        EXIT)"},
    {"ABarriersTallyIsReadAfterIt",
     {rename_webs, fill_shadows},
     "HMMA.16816.F32 R0, R4, R8, RZ\nSTS [RZ], R0\nBAR.RED.POPC 0x0, P0\nB2R.RESULT R10\nEXIT",
     nullptr},
};
const PassSuite kSuite("FillShadows", kCases);

}  // namespace
}  // namespace fiber::compiler
