#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace fold_reads_test {

const std::vector<Pass> kFoldReads{rename_webs, fold_reads};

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
    {"AReadStaysBeforeAnMbarriersArrival", kFoldReads,
     "MOV R0, V600\nSYNCS.ARRIVE.TRANS64.A1T0 RZ, [URZ], RZ\nSTS [RZ], R0\nEXIT", nullptr,
     isa::Architecture::kSm90a},
    {"AStoreAndASpecialFunctionNameThePool", kFoldReads,
     "MOV R0, V600\nMOV R1, V601\nMOV R2, V602\nMUFU.EX2 R3, R2\nSTS.64 [R3], R0\nEXIT",
     "MUFU.EX2 R0, V602\nSTS.64 [R0], V600\nEXIT"},
    {"AnAddressKeepsItsCopyForAllItsReaders", kFoldReads, "MOV R0, V600\nSTS [R0], R0\nEXIT", nullptr},
    {"ACopyOfACopyIsFolded", kFoldReads, "MOV R0, V600\nMOV R1, R0\nSTS [RZ], R1\nEXIT",
     "STS [RZ], V600\nEXIT"},
    {"AValueWithManyReadersIsFetchedOnce", kFoldReads,
     "MOV R0, V600\nFMUL R1, R0, R0\nFFMA R2, R1, R0, R0\nSTS [RZ], R2\nEXIT", nullptr},
    {"AReaderAfterAUniformBranchIsFolded", kFoldReads,
     "MOV R0, V600\n@P0 BRA `(.L_a)\nSTS [RZ], RZ\n.L_a:\nSTS [RZ], R0\nEXIT",
     "@P0 BRA `(.L_a)\nSTS [RZ], RZ\n.L_a:\nSTS [RZ], V600\nEXIT"},
    {"AReleaseOnOnePathKeepsTheCopy", kFoldReads,
     "MOV R0, V600\n@P0 BRA `(.L_a)\nDEPBAR.SET.EMPTY V600, 0x1\n.L_a:\nSTS [RZ], R0\nEXIT", nullptr},
    {"AReaderInALoopKeepsTheCopy", kFoldReads, "MOV R0, V600\n.L_a:\nSTS [RZ], R0\n@P0 BRA `(.L_a)\nEXIT",
     nullptr},
    {"AReaderAmongPartedLanesKeepsTheCopy", kFoldReads,
     R"(MOV R0, V600
        S2R R1, SR_LANEID
        ISETP.NE.AND P0, PT, R1, RZ, PT
        @P0 BRA `(.L_a)
        STS [RZ], R0
        EXIT
        .L_a:
        DEPBAR.SET.EMPTY V600, 0x1
        EXIT)",
     nullptr},
};
const PassSuite kSuite("FoldReads", kCases);

}  // namespace fold_reads_test
}  // namespace fiber::compiler
