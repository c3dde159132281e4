#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace gather_lanes_test {

const PassCase kCases[] = {
    {"APathSetsItsViewAgainAfterOthersMayHaveRun",
     {rename_webs, gather_lanes},
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        @P0 BRA `(join)
        SETVIEW 0x0
        MOV V0, RZ
        YIELD
        MOV V1, RZ
        join:
        EXIT)",
     R"(S2R R0, SR_LANEID
        ISETP.EQ.AND P0, PT, R0, RZ, PT
        @P0 BRA `(join)
        SETVIEW 0x0
        MOV V0, RZ
        YIELD
        SETVIEW 0x0
        MOV V1, RZ
        join:
        EXIT)"},
    {"ABarrierThatSpansAChangeStartsAgain",
     {rename_webs, gather_lanes},
     R"(BSSY B1, `(second)
        BSSY B0, `(first)
        BSYNC B0
        first:
        SETFIBERNUM 0x100
        BSSY B0, `(inner)
        BSYNC B0
        inner:
        BSYNC B1
        second:
        EXIT)",
     R"(BSSY B1, `(second)
        BSSY B0, `(first)
        BSYNC B0
        first:
        SETFIBERNUM 0x100
        BSSY B1, `(second)
        BSSY B0, `(inner)
        BSYNC B0
        inner:
        BSYNC B1
        second:
        EXIT)"},
};
const PassSuite kSuite("GatherLanes", kCases);

}  // namespace gather_lanes_test
}  // namespace fiber::compiler
