#include "tb/unit/compiler/pass_cases.hpp"

namespace fiber::compiler {
namespace share_weft_id_test {

const PassCase kCases[] = {
    {"ALoopCopiesIt",
     {rename_webs, share_weft_id},
     "loop:\nS2R R0, SR_WEFTID\nSTS [RZ], R0\nBRA `(loop)",
     "S2UR UR0, SR_WEFTID\nloop:\nMOV R0, UR0\nSTS [RZ], R0\nBRA `(loop)"},
    {"OtherCodeSparesTheRegister",
     {rename_webs, share_weft_id},
     "S2R R0, SR_WEFTID\nSTS [RZ], R0\nEXIT",
     nullptr},
};
const PassSuite kSuite("ShareWeftId", kCases);

}  // namespace share_weft_id_test
}  // namespace fiber::compiler
