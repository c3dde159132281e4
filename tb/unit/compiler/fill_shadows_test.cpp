#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace fill_shadows_test {

const std::vector<Pass> kFillShadows{rename_webs, [](Function& function) { fill_shadows(function, 16); }};

const PassCase kCases[] = {
    {"ALoadMovesBetweenMatrixInstructionsAndASetStaysLast", kFillShadows,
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
    {"ABarriersTallyIsReadAfterIt", kFillShadows,
     "HMMA.16816.F32 R0, R4, R8, RZ\nSTS [RZ], R0\nBAR.RED.POPC 0x0, P0\nB2R.RESULT R10\nEXIT", nullptr},
    {"AReadOfThePoolStaysBeforeALoadIntoIt", kFillShadows,
     "HMMA.16816.F32 R0, R4, V600, RZ\nHMMA.16816.F32 R8, R4, V0, RZ\nLDS V0, [RZ]\nEXIT", nullptr},
};
const PassSuite kSuite("FillShadows", kCases);

}  // namespace fill_shadows_test
}  // namespace fiber::compiler
