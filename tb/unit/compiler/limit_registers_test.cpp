#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace limit_registers_test {

constexpr isa::Architecture kHopper = isa::Architecture::kSm90a;

void limit(Function& function) { limit_registers(function, 64); }

const PassCase kCases[] = {
    {"AFiberKernelHasRolesInstead",
     {limit},
     R"(SETFIBERNUM 0x80
        USETMAXREG.DEALLOC.CTAPOOL 0x18
        EXIT)",
     "error: each fiber::role gets the registers",
     kHopper},
    {"AWeftKeepsToWhatItHasLeft",
     {rename_webs, limit, allocate_registers},
     R"(USETMAXREG.DEALLOC.CTAPOOL 0x18
        HGMMA.64x64x16.F32 R24, gdesc[UR4], RZ, !UPT, gsb0
        EXIT)",
     "error: more than a weft's 24 registers",
     kHopper},
};
const PassSuite kSuite("LimitRegisters", kCases);

}  // namespace limit_registers_test
}  // namespace fiber::compiler
