#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace unpack_predicates_test {

const PassCase kCases[] = {
    {"OnePredicateTakesOneInstruction",
     {unpack_predicates},
     R"(P2R R6, PR, RZ, 0x40
        EXIT)",
     R"(SEL R6, RZ, 0x40, !P6
        EXIT)"},
    {"OtherBitsAreKept",
     {unpack_predicates},
     R"(P2R.B1 R6, PR, R7, 0x5
        EXIT)",
     R"(LOP3.LUT R6, R7, 0xfffffaff, RZ, 0xc0, !PT
        @P0 LOP3.LUT R6, R6, 0x100, RZ, 0xfc, !PT
        @P2 LOP3.LUT R6, R6, 0x400, RZ, 0xfc, !PT
        EXIT)"},
    {"AGuardWaitsForTheWholeWord",
     {unpack_predicates},
     R"(@P1 P2R R6, PR, RZ, 0x1
        EXIT)",
     R"(SEL R0, RZ, 0x1, !P0
        @P1 MOV R6, R0
        EXIT)"},
    {"AGuardIsRestoredLast",
     {unpack_predicates},
     R"(@P0 R2P PR, R3.B1, 0x3
        EXIT)",
     R"(@P0 LOP3.LUT P1, RZ, R3, 0x200, RZ, 0xc0, !PT
        @P0 LOP3.LUT P0, RZ, R3, 0x100, RZ, 0xc0, !PT
        EXIT)"},
    {"UniformPredicatesStayOnTheirDatapath",
     {unpack_predicates},
     R"(UP2UR UR4, UPR, URZ, 0x2
        UR2UP UPR, UR4, 0x2
        EXIT)",
     R"(USEL UR4, URZ, 0x2, !UP1
        ULOP3.LUT UP1, URZ, UR4, 0x2, URZ, 0xc0, !UPT
        EXIT)"},
};
const PassSuite kSuite("UnpackPredicates", kCases);

}  // namespace unpack_predicates_test
}  // namespace fiber::compiler
