#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace rename_webs_test {

const PassCase kCases[] = {
    {"WebsSplitUnrelatedValuesAndKeepLoopsWhole",
     {rename_webs},
     R"(MOV R9, 0x1
        STS [R9], RZ
        MOV R9, 0x2
        loop:
        IADD3 R9, R9, 0x1, RZ
        @P3 BRA `(loop)
        EXIT)",
     R"(MOV R0, 0x1
        STS [R0], RZ
        MOV R1, 0x2
        loop:
        IADD3 R1, R1, 0x1, RZ
        @P0 BRA `(loop)
        EXIT)"},
    {"WebsKeepTheHalvesOfAPairTogether",
     {rename_webs},
     "MOV R7, 0x1\nMOV R6, 0x2\nSTS.64 [RZ], R6\nEXIT",
     "MOV R1, 0x1\nMOV R0, 0x2\nSTS.64 [RZ], R0\nEXIT"},
    {"AProductAccumulatesInPlace",
     {rename_webs},
     R"(HGMMA.64x8x16.F32 R24, gdesc[UR8], RZ, !UPT
        HGMMA.64x8x16.F32 R24, gdesc[UR8], R24, gsb0
        EXIT)",
     R"(HGMMA.64x8x16.F32 R0, gdesc[UR0], RZ, !UPT
        HGMMA.64x8x16.F32 R0, gdesc[UR0], R0, gsb0
        EXIT)",
     isa::Architecture::kSm90a},
    {"HiddenOperandsAreRenamedToo",
     {rename_webs},
     R"(UMOV UR10, 0x1
        HGMMA.64x8x16.F32 R24, R28, gdesc[UR8].tnspB, R24
        UMOV UR15, 0x2
        UMOV UR21, 0x3
        UTMALDG.2D [UR12], [UR16], desc[UR20]
        EXIT)",
     R"(UMOV UR2, 0x1
        HGMMA.64x8x16.F32 R0, R4, gdesc[UR0].tnspB, R0
        UMOV UR7, 0x2
        UMOV UR9, 0x3
        UTMALDG.2D [UR4], [UR10], desc[UR8]
        EXIT)",
     isa::Architecture::kSm90a},
};
const PassSuite kSuite("RenameWebs", kCases);

}  // namespace rename_webs_test
}  // namespace fiber::compiler
