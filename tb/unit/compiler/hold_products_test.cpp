#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace hold_products_test {

constexpr isa::Architecture kHopper = isa::Architecture::kSm90a;

/// Leaves the last instruction, and those that cannot change places with it.
void keep_conflicts_with_last(Function& function) {
  std::vector<Op>& ops = function.blocks.front().ops;
  const Op last = ops.back();
  std::erase_if(ops, [&](const Op& op) { return !op.conflicts_with(last); });
}

const PassCase kCases[] = {
    {"AFragmentIsNotReusedUntilItsWait",
     {rename_webs, hold_products, allocate_registers},
     R"(LDS.128 R8, [RZ]
        WARPGROUP.ARRIVE
        HGMMA.64x8x16.F32 R24, R8, gdesc[URZ], RZ, !UPT, gsb0
        LDS R40, [RZ]
        STS [RZ], R40
        WARPGROUP.DEPBAR.LE gsb0, 0x0
        LDS R41, [RZ]
        STS [R41], R24
        EXIT)",
     R"(LDS.128 R0, [RZ]
        WARPGROUP.ARRIVE
        HGMMA.64x8x16.F32 R4, R0, gdesc[URZ], RZ, !UPT, gsb0
        LDS R8, [RZ]
        STS [RZ], R8
        WARPGROUP.DEPBAR.LE gsb0, 0x0
        LDS R0, [RZ]
        STS [R0], R4
        EXIT)",
     kHopper},
    {"AccessesCannotCrossTheWaitThatCoversThem",
     {rename_webs, hold_products, keep_conflicts_with_last},
     R"(MOV R24, RZ
        MOV R28, RZ
        HGMMA.64x8x16.F32 R24, gdesc[URZ], R24, gsb0
        HGMMA.64x8x16.F32 R28, gdesc[URZ], R28, gsb0
        WARPGROUP.DEPBAR.LE gsb0, 0x1)",
     R"(MOV R0, RZ
        HGMMA.64x8x16.F32 R0, gdesc[URZ], R0, gsb0
        WARPGROUP.DEPBAR.LE gsb0, 0x1)",
     kHopper},
};
const PassSuite kSuite("HoldProducts", kCases);

}  // namespace hold_products_test
}  // namespace fiber::compiler
