// What the passes leave beyond the rules of models/control.
//
// A check may demand only the least that ptxas was ever seen to leave. Where that rests on few examples, the
// passes do as ptxas usually does.
#pragma once

#include "models/control/waits.hpp"

namespace fiber::compiler {

/// What a stall count of 0 gives, with the yield flag.
inline constexpr unsigned kVeryLongStall = 45;

unsigned safe_stall(const control::Profile& op);
unsigned safe_distance(const control::Profile& earlier, const control::Profile& later);
control::Awaited safely_awaited(const control::Profile& earlier, const control::Profile& later);

}  // namespace fiber::compiler
