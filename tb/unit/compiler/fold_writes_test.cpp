#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace fold_writes_test {

const std::vector<Pass> kFoldWrites{rename_webs, fold_writes};

const PassCase kCases[] = {
    {"AWriterMovesBelowTheWait", kFoldWrites,
     "IADD3 R0, R1, 0x1, RZ\nDEPBAR.WAIT.EMPTY V0, 0x1\nMOV V0, R0\nEXIT",
     "DEPBAR.WAIT.EMPTY V0, 0x1\nIADD3 V0, R0, 0x1, RZ\nEXIT"},
    {"AValueWithAnotherReaderKeepsItsCopy", kFoldWrites,
     "IADD3 R0, R1, 0x1, RZ\nMOV V0, R0\nSTS [RZ], R0\nEXIT", nullptr},
    {"AWriterStaysBeforeTheReleaseOfItsSource", kFoldWrites,
     "IADD3 R0, V600, 0x1, RZ\nDEPBAR.SET.EMPTY V600, 0x1\nMOV V0, R0\nEXIT", nullptr},
    {"SumsStayInThePool", kFoldWrites,
     "HMMA.16816.F32 R0, R4, R8, V4\nMOV V5, R1\nMOV V4, R0\nMOV V6, R2\nMOV V7, R3\nEXIT",
     "HMMA.16816.F32 V4, R0, R4, V4\nEXIT"},
    {"ASwappedPairKeepsItsCopies", kFoldWrites, "LDS.64 R0, [RZ]\nMOV V5, R0\nMOV V4, R1\nEXIT", nullptr},
    {"AMisalignedPairKeepsItsCopies", kFoldWrites, "LDS.64 R0, [RZ]\nMOV V5, R0\nMOV V6, R1\nEXIT", nullptr},
    {"LoadsFollowTheViewIntoThePool", kFoldWrites,
     "LDS.64 R0, [RZ]\nLDS R2, [0x8]\nSETVIEW 0x200\nMOV V0, R0\nMOV V1, R1\nMOV V2, R2\nEXIT",
     "SETVIEW 0x200\nLDS.64 V0, [RZ]\nLDS V2, [0x8]\nEXIT"},
    {"ALoadKeepsItsHeadStartOnAWait", kFoldWrites,
     "LDS R0, [RZ]\nDEPBAR.WAIT.EMPTY V0, 0x1\nMOV V0, R0\nEXIT", nullptr},
    {"AWriteStaysAfterAnMbarriersWait", kFoldWrites,
     "LDS R0, [RZ]\nSYNCS.PHASECHK.TRANS64.TRYWAIT P0, [URZ], RZ\nMOV V0, R0\nEXIT", nullptr,
     isa::Architecture::kSm90a},
    {"AWriteStaysAfterAReadOfTheOldValue", kFoldWrites, "LDS R0, [RZ]\nSTS [RZ], V0\nMOV V0, R0\nEXIT",
     nullptr},
    {"APairThatASetSplitsKeepsItsCopies", kFoldWrites,
     "LDS.64 R0, [RZ]\nMOV V0, R0\nDEPBAR.SET.FULL V0, 0x1\nMOV V1, R1\nEXIT", nullptr},
};
const PassSuite kSuite("FoldWrites", kCases);

}  // namespace fold_writes_test
}  // namespace fiber::compiler
