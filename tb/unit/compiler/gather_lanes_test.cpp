#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace {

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
};
const PassSuite kSuite("GatherLanes", kCases);

}  // namespace
}  // namespace fiber::compiler
