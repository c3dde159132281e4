#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace operand_budget_test {

const std::vector<Pass> kFit{rename_webs, [](Function& function) { fit_operands(function, 10); }};
const std::vector<Pass> kFold{rename_webs, fold_reads};

const PassCase kCases[] = {

    {"ThreeSourcesAndADestinationFit", kFit, "HMMA.16816.F32 V252, V2044, V2042, V2036\nEXIT", nullptr},
    {"ASourceLeavesAFullStagingBuffer", kFit, "HMMA.SP.16832.F32 V0, V600, V604, V608, R0, 0x0\nEXIT",
     "MOV R0, V600\nMOV R1, V601\nMOV R2, V602\nMOV R3, V603\nHMMA.SP.16832.F32 V0, R0, V604, V608, R4, "
     "0x0\nEXIT"},
    {"AFourthSourceKeepsItsCopy", kFold, "MOV R8, V600\nHMMA.SP.16816.F32 V0, V4, V8, V0, R8, 0x0\nEXIT",
     "MOV R0, V600\nHMMA.SP.16816.F32 V0, V4, V8, V0, R0, 0x0\nEXIT"},
    {"TheAssemblerRefusesAFourthSource",
     {},
     "HMMA.SP.16816.F32 V0, V4, V8, V0, V600, 0x0\nEXIT",
     "error: V600"},
    {"TheAssemblerRefusesAFarDestination", {}, "MOV V256, RZ\nEXIT", "error: ends at V255"},
    {"TheAssemblerRefusesASourceBeyondTheFile", {}, "MOV R0, V2048\nEXIT", "error: V2048"},
    {"TheAssemblerRefusesAnAddress", {}, "LDS R0, [V4]\nEXIT", "error: V4"},
};
const PassSuite kSuite("OperandBudget", kCases);

}  // namespace operand_budget_test
}  // namespace fiber::compiler
