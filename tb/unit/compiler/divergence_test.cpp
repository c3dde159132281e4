#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace divergence_test {

constexpr isa::Architecture kHopper = isa::Architecture::kSm90a;

void check(Function& function) {
  Function renamed = function;
  rename_webs(renamed);
  check_uniformity(renamed);
}

void check_as_subscripts(Function& function) {
  for (Block& block : function.blocks) {
    for (Op& op : block.ops) {
      if (op.opcode() == "R2UR") op.require_uniform_source();
    }
  }
  check(function);
}

const PassCase kCases[] = {
    {"AWarpgroupsNumberIsUniform",
     {check},
     R"(S2R R0, SR_FIBERID
        SHF.R.U32.HI R1, RZ, 0x7, R0
        ISETP.EQ.AND P0, PT, R1, RZ, PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     nullptr,
     kHopper},
    {"HalfAWeftsNumberVaries",
     {check},
     R"(S2R R0, SR_FIBERID
        SHF.R.U32.HI R1, RZ, 0x4, R0
        ISETP.EQ.AND P0, PT, R1, RZ, PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     "error: may differ between the lanes",
     kHopper},
    {"ABoundOnWholeWeftsIsUniform",
     {check},
     R"(S2R R0, SR_FIBERID
        ISETP.GT.U32.AND P0, PT, R0, 0x3f, PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     nullptr,
     kHopper},
    {"ABoundInsideAWeftVaries",
     {check},
     R"(S2R R0, SR_FIBERID
        ISETP.GT.U32.AND P0, PT, R0, 0x40, PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     "error: may differ between the lanes",
     kHopper},
    {"AMaskAboveTheLanesIsUniform",
     {check},
     R"(S2R R0, SR_FIBERID
        LOP3.LUT P0, RZ, R0, 0x60, RZ, 0xc0, !PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     nullptr,
     kHopper},
    {"AMaskWithALanesBitVaries",
     {check},
     R"(S2R R0, SR_FIBERID
        LOP3.LUT P0, RZ, R0, 0x70, RZ, 0xc0, !PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     "error: may differ between the lanes",
     kHopper},
    {"ALoadThatSomeLanesSkipIsUniformInTheRest",
     {check_as_subscripts},
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        @P0 BRA `(join)
        LDS R1, [RZ]
        R2UR UR4, R1
        join:
        EXIT)",
     nullptr},
    {"ALoadUnderALockVaries",
     {check_as_subscripts},
     R"(ATOMS.EXCH R0, [RZ+0x4], RZ
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        @P0 BRA `(join)
        LDS R1, [RZ]
        R2UR UR4, R1
        join:
        EXIT)",
     "error: may differ between the lanes"},
    {"AnElectionVaries",
     {check},
     R"(ELECT P0, URZ, PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     "error: may differ between the lanes",
     kHopper},
    {"APhaseOfOneMbarrierIsUniform",
     {check},
     R"(SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], RZ
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     nullptr,
     kHopper},
    {"ALoopThatLanesLeaveInTurnsIsUniform",
     {check},
     R"(S2R R0, SR_LANEID
        poll:
        SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [R0], RZ
        @!P1 BRA `(poll)
        ISETP.EQ.AND P0, PT, RZ, UR4, PT
        @P0 DEPBAR.SET.FULL V0, 0x1
        EXIT)",
     nullptr,
     kHopper},
};
const PassSuite kSuite("Divergence", kCases);

}  // namespace divergence_test
}  // namespace fiber::compiler
