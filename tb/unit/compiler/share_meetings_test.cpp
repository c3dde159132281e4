#include "tools/compiler/share_meetings.hpp"

#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace share_meetings_test {

constexpr const char* kCallsOnBothSides = R"(
    S2R R0, SR_LANEID
    ISETP.NE.AND P0, PT, R0, RZ, PT
    @P0 BRA `(other)
    CALL.REL.NOINC `(shuffle)
    STS [RZ], R1
    EXIT
    other:
    CALL.REL.NOINC `(shuffle)
    STS [R0], R1
    EXIT
    shuffle:
    WARPSYNC 0xffffffff
    SHFL.BFLY PT, R1, R0, 0x1, 0x1f
    RET.REL.NODEC R2 `(k))";

void give_a_copy_another_register(Function& function) {
  for (Block& block : function.blocks) {
    if (!is_meeting(block)) continue;
    return block.ops.back().rename([&](const Run&) { return function.add_tuple(File::kVector); });
  }
}

const PassCase kCases[] = {
    {"CopiesOfASubroutineBecomeOne",
     {rename_webs, drop_slow_paths, share_meetings},
     kCallsOnBothSides,
     R"(S2R R0, SR_LANEID
        ISETP.NE.AND P0, PT, R0, RZ, PT
        @P0 BRA `(other)
        BRA `(.L_call_1_5)
        .L_return_1:
        STS [RZ], R1
        EXIT
        other:
        BRA `(.L_call_2_5)
        .L_return_2:
        STS [R0], R2
        EXIT
        .L_call_1_5:
        MOV R3, R0
        MOV R4, 0x0
        BRA `(.L_meeting_0_0)
        .L_met_0_0:
        MOV R1, R5
        BRA `(.L_return_1)
        .L_call_2_5:
        MOV R3, R0
        MOV R4, 0x1
        BRA `(.L_meeting_0_0)
        .L_met_0_1:
        MOV R2, R5
        BRA `(.L_return_2)
        .L_meeting_0_0:
        WARPSYNC 0xffffffff
        SHFL.BFLY PT, R5, R3, 0x1, 0x1f
        ISETP.GE.AND P1, PT, R4, 0x1, PT
        @P1 BRA `(.L_met_0_1)
        BRA `(.L_met_0_0))"},
    {"CopiesThatHaveComeToDifferAreAnError",
     {rename_webs, drop_slow_paths, give_a_copy_another_register, share_meetings},
     kCallsOnBothSides,
     "error: lanes from different sides of a branch may meet here"},
    {"SoIsAShuffleThatReliesOnAnEarlierBlocksMeeting",
     {rename_webs, drop_slow_paths},
     R"(S2R R0, SR_LANEID
        ISETP.NE.AND P0, PT, R0, RZ, PT
        @P0 CALL.REL.NOINC `(shuffles)
        @!P0 CALL.REL.NOINC `(shuffles)
        EXIT
        shuffles:
        WARPSYNC.ALL
        again:
        SHFL.BFLY PT, R0, R0, 0x1, 0x1f
        @P1 BRA `(again)
        RET.REL.NODEC R2 `(k))",
     "error: lanes from different sides of a branch may meet here",
     isa::Architecture::kSm90a},
};
const PassSuite kSuite("ShareMeetings", kCases);

}  // namespace share_meetings_test
}  // namespace fiber::compiler
