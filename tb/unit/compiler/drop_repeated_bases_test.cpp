#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace drop_repeated_bases_test {

constexpr isa::Architecture kHopper = isa::Architecture::kSm90a;

const PassCase kCases[] = {
    {"ABaseThatIsThereAlreadyIsNotBuiltAgain",
     {rename_webs, drop_repeated_bases},
     R"(S2R R0, SR_CgaCtaId
        LEA R1, R0, 0x400, 0x18
        ISETP.EQ.AND P0, PT, RZ, c[0x0][0x210], PT
        @P0 IMAD R1, R0, 0x1000000, RZ
        STS [R1], RZ
        LEA R2, R0, 0x400, 0x18
        @P0 LEA R2, R0, 0x400, 0x18
        STS [R2], RZ
        EXIT)",
     R"(S2R R0, SR_CgaCtaId
        LEA R1, R0, 0x400, 0x18
        ISETP.EQ.AND P0, PT, RZ, c[0x0][0x210], PT
        @P0 IMAD R1, R0, 0x1000000, RZ
        STS [R1], RZ
        LEA R2, R0, 0x400, 0x18
        STS [R2], RZ
        EXIT)",
     kHopper},
    {"OneOnAnotherPathStays",
     {rename_webs, drop_repeated_bases},
     R"(S2R R0, SR_CgaCtaId
        ISETP.EQ.AND P0, PT, RZ, c[0x0][0x210], PT
        @P0 BRA `(other)
        LEA R1, R0, 0x400, 0x18
        BRA `(join)
        other:
        LEA R1, R0, 0x400, 0x18
        join:
        STS [R1], RZ
        EXIT)",
     nullptr,
     kHopper},
};
const PassSuite kSuite("DropRepeatedBases", kCases);

}  // namespace drop_repeated_bases_test
}  // namespace fiber::compiler
