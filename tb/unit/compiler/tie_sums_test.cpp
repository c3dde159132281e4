#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace tie_sums_test {

const std::vector<Pass> kTieSums{rename_webs, tie_sums};

const PassCase kCases[] = {
    {"ALoopsSumsStayInPlace", kTieSums,
     R"(LDS.128 R0, [RZ]
        .L_a:
        HMMA.16816.F32 R4, V0, V600, R0
        HMMA.16816.F32 R8, V0, V602, R4
        HMMA.16816.F32 R0, V0, V604, R8
        @P0 BRA `(.L_a)
        EXIT)",
     R"(LDS.128 R0, [RZ]
        .L_a:
        HMMA.16816.F32 R0, V0, V600, R0
        HMMA.16816.F32 R0, V0, V602, R0
        HMMA.16816.F32 R0, V0, V604, R0
        @P0 BRA `(.L_a)
        EXIT)"},
    {"AnAddendThatIsReadAgainIsKept", kTieSums,
     "LDS.128 R0, [RZ]\nHMMA.16816.F32 R4, V0, V600, R0\nSTS [RZ], R4\nSTS [RZ], R1\nEXIT", nullptr},
    {"SoIsOneThatHasItselfBeenTied", kTieSums,
     R"(.L_a:
        HMMA.16816.F32 R4, V0, V600, R0
        HMMA.16816.F32 R8, V0, V602, R4
        HMMA.16816.F32 R0, R8, V604, R4
        @P0 BRA `(.L_a)
        EXIT)",
     R"(.L_a:
        HMMA.16816.F32 R0, V0, V600, R0
        HMMA.16816.F32 R4, V0, V602, R0
        HMMA.16816.F32 R0, R4, V604, R0
        @P0 BRA `(.L_a)
        EXIT)"},
    {"SoIsOneThatTheNextRoundReads", kTieSums,
     "LDS.128 R0, [RZ]\n.L_a:\nHMMA.16816.F32 R4, V0, V600, R0\nSTS [RZ], R4\n@P0 BRA `(.L_a)\nEXIT",
     nullptr},
};
const PassSuite kSuite("TieSums", kCases);

}  // namespace tie_sums_test
}  // namespace fiber::compiler
