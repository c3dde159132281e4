#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace lower_marks_test {

const std::vector<Pass> kLower{rename_webs, lower, remove_dead_code};

const PassCase kCases[] = {
    {"AQueryReadsASpecialRegister", kLower, "UMOV UR4, URZ\nLDS R0, [UR4+0x570000]\nSTS [RZ], R0\nEXIT",
     "S2R R0, SR_WEFTID\nSTS [RZ], R0\nEXIT"},
    {"AMarkIsFoundInsideAnIndex", kLower,
     "S2R R0, SR_LANEID\nLEA R1, R0, 0x590000, 0x2\nLDS R2, [R1]\nSTS [RZ], R2\nEXIT",
     "S2R R0, SR_FIBERID\nSTS [RZ], R0\nEXIT"},
    {"AGuardedSetfibernumGetsABranch", kLower, "MOV R0, 0x40\n@P0 STS [0x4f0000], R0\nEXIT",
     "@!P0 BRA `(.L_same_fibers_1)\nSETFIBERNUM 0x40\n.L_same_fibers_1:\nEXIT"},
    {"ACountMustBeAConstant", kLower, "LDS R0, [RZ]\nSTS [0x4f0000], R0\nEXIT", "error: must be a constant"},
};
const PassSuite kSuite("LowerMarks", kCases);

}  // namespace lower_marks_test
}  // namespace fiber::compiler
