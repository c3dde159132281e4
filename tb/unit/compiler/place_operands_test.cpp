#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace place_operands_test {

const std::vector<Pass> kPlace{rename_webs, [](Function& function) { place_operands(function, 32); }};
const std::vector<Pass> kPlaceWithNothingToSpare{rename_webs,
                                                 [](Function& function) { place_operands(function, 0); }};

const PassCase kCases[] = {

    {"AFragmentOfBServesBothRowsAndThenAStays", kPlace,
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V602, V4
        HMMA.16816.F32 V8, R4, V600, V8
        HMMA.16816.F32 V12, R4, V602, V12
        EXIT)",
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V8, R4, V600, V8
        HMMA.16816.F32 V12, R4, V602, V12
        HMMA.16816.F32 V4, R0, V602, V4
        EXIT)"},
    {"SoDoesAFragmentOfAWithTheLoadsThatItNeeds", kPlace,
     R"(IMMA.16832.S8.S8 R0, V600.ROW, R4.COL, RZ
        IMMA.16832.S8.S8 R8, V604.ROW, R4.COL, RZ
        LDS.64 R6, [RZ]
        IMMA.16832.S8.S8 R12, V600.ROW, R6.COL, RZ
        EXIT)",
     R"(IMMA.16832.S8.S8 R0, V600.ROW, R4.COL, RZ
        LDS.64 R6, [RZ]
        IMMA.16832.S8.S8 R8, V600.ROW, R6.COL, RZ
        IMMA.16832.S8.S8 R12, V604.ROW, R4.COL, RZ
        EXIT)"},
    {"OtherWorkPartsTwoStepsOfOneSum", kPlace,
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V0, R0, V602, V0
        HMMA.16816.F32 V4, R0, V604, V4
        EXIT)",
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V604, V4
        HMMA.16816.F32 V0, R0, V602, V0
        EXIT)"},
    {"ABiasInThePoolStartsAllSumsInARow", kPlace,
     R"(HMMA.16816.F32 R0, R4, V600, V604
        HMMA.16816.F32 R8, R12, V600, V604
        HMMA.16816.F32 R16, R20, V600, V604
        HMMA.16816.F32 R24, R28, V600, V604
        HMMA.16816.F32 R32, R36, V602, R0
        HMMA.16816.F32 R40, R44, V602, R8
        HMMA.16816.F32 R48, R52, V602, R16
        HMMA.16816.F32 R56, R60, V602, R24
        EXIT)",
     nullptr},
    {"NothingCrossesAWait", kPlace,
     R"(HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V602, V4
        DEPBAR.WAIT.FULL V600, 0x1
        HMMA.16816.F32 V8, R4, V600, V8
        EXIT)",
     nullptr},
    {"AReadStaysAfterAWrite", kPlace,
     R"(HMMA.16816.F32 V0, R0, V60, V0
        HMMA.16816.F32 V60, R0, V602, V4
        HMMA.16816.F32 V8, R4, V60, V8
        EXIT)",
     nullptr},
    {"AnOrderThatTakesRegistersNeedsThemToSpare", kPlaceWithNothingToSpare,
     R"(LDS.128 R0, [RZ]
        HMMA.16816.F32 V0, R0, V600, V0
        HMMA.16816.F32 V4, R0, V602, V4
        LDS.128 R4, [0x10]
        HMMA.16816.F32 V8, R4, V600, V8
        HMMA.16816.F32 V12, R4, V602, V12
        EXIT)",
     nullptr},
};
const PassSuite kSuite("PlaceOperands", kCases);

}  // namespace place_operands_test
}  // namespace fiber::compiler
