#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace copy_operands_test {

const std::vector<Pass> kCopy{rename_webs, [](Function& function) { copy_operands(function, 32); }};

const PassCase kCases[] = {

    {"AFragmentThatIsFetchedThriceIsCopied", kCopy,
     R"(HMMA.1688.F32 R0, V800, V600, RZ
        HMMA.1688.F32 R4, V800, V601, RZ
        HMMA.1688.F32 R8, V800, V600, RZ
        HMMA.1688.F32 R12, V800, V601, RZ
        HMMA.1688.F32 R16, V800, V600, RZ
        EXIT)",
     R"(MOV R0, V600
        HMMA.1688.F32 R4, V800, R0, RZ
        HMMA.1688.F32 R8, V800, V601, RZ
        HMMA.1688.F32 R12, V800, R0, RZ
        HMMA.1688.F32 R16, V800, V601, RZ
        HMMA.1688.F32 R20, V800, R0, RZ
        EXIT)"},
    {"OneThatChangesIsNot", kCopy,
     R"(HMMA.1688.F32 R0, V800, V0, RZ
        HMMA.1688.F32 R4, V800, V1, RZ
        HMMA.1688.F32 R8, V800, V0, RZ
        MOV V0, RZ
        HMMA.1688.F32 R12, V800, V1, RZ
        HMMA.1688.F32 R16, V800, V0, RZ
        EXIT)",
     nullptr},
};
const PassSuite kSuite("CopyOperands", kCases);

}  // namespace copy_operands_test
}  // namespace fiber::compiler
