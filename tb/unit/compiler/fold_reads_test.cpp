#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

const std::vector<Pass> kFoldReads{rename_webs, fold_reads, remove_dead_code};

const PassCase kCases[] = {
    {"AReaderMovesAboveTheRelease", kFoldReads,
     R"(MOV R0, V600
        MOV R1, V601
        DEPBAR.SET.EMPTY V600, 0x1
        MOV R4, 0x1
        HMMA.16816.F32 R8, R4, R0, RZ
        STS.128 [RZ], R8
        EXIT)",
     R"(MOV R0, 0x1
        HMMA.16816.F32 R4, R0, V600, RZ
        DEPBAR.SET.EMPTY V600, 0x1
        STS.128 [RZ], R4
        EXIT)"},
    {"AReaderThatNeedsALaterLoadKeepsItsCopy", kFoldReads,
     "MOV R0, V600\nDEPBAR.SET.EMPTY V600, 0x1\nLDS R1, [RZ]\nIADD3 R2, R0, R1, RZ\nSTS [RZ], R2\nEXIT",
     nullptr},
    {"AReaderStaysBelowAWarpsync", kFoldReads,
     "MOV R0, V600\nWARPSYNC 0xffffffff\nIADD3 R1, R0, 0x1, RZ\nSTS [RZ], R1\nEXIT", nullptr},
    {"AMisalignedPairKeepsItsCopies", kFoldReads,
     "MOV R0, V601\nMOV R1, V602\nHMMA.16816.F32 R4, R8, R0, RZ\nSTS.128 [RZ], R4\nEXIT", nullptr},
    {"AReadStaysBeforeAnOverwrite", kFoldReads,
     "MOV R0, V4\nMOV V4, RZ\nIADD3 R1, R0, 0x1, RZ\nSTS [RZ], R1\nEXIT",
     "IADD3 R0, V4, 0x1, RZ\nMOV V4, RZ\nSTS [RZ], R0\nEXIT"},
};
const PassSuite kSuite("FoldReads", kCases);

}  // namespace
}  // namespace fiber::compiler
