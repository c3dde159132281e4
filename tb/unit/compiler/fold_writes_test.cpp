#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

const std::vector<Pass> kFoldWrites{rename_webs, fold_writes};

const PassCase kCases[] = {
    {"AWriterMovesBelowTheWait", kFoldWrites,
     "IADD3 R0, R1, 0x1, RZ\nDEPBAR.WAIT.EMPTY V0, 0x1\nMOV V0, R0\nEXIT",
     "DEPBAR.WAIT.EMPTY V0, 0x1\nIADD3 V0, R0, 0x1, RZ\nEXIT"},
    {"AValueWithAnotherReaderKeepsItsCopy", kFoldWrites,
     "IADD3 R0, R1, 0x1, RZ\nMOV V0, R0\nSTS [RZ], R0\nEXIT", nullptr},
    {"AWriterStaysBeforeTheReleaseOfItsSource", kFoldWrites,
     "IADD3 R0, V600, 0x1, RZ\nDEPBAR.SET.EMPTY V600, 0x1\nMOV V0, R0\nEXIT", nullptr},
};
const PassSuite kSuite("FoldWrites", kCases);

}  // namespace
}  // namespace fiber::compiler
