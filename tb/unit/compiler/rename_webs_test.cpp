#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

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
};
const PassSuite kSuite("RenameWebs", kCases);

}  // namespace
}  // namespace fiber::compiler
