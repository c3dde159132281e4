// The special function unit. Special cases and flushing are the hardware's. Other results are the same on
// any host and at least as accurate as the hardware's, but not bit for bit the same: its tables are
// unpublished.
#pragma once

#include <cstdint>

#include "models/base/lanes.hpp"

namespace fiber::numerics {

/// kSin and kCos take revolutions, not radians. kRcp64h and kRsq64h map the high word of an f64 to the high
/// word of the result; the others take and give f32. All but kTanh flush subnormal operands and results.
enum class Mufu : std::uint8_t { kEx2, kLg2, kRcp, kRsq, kSqrt, kSin, kCos, kTanh, kRcp64h, kRsq64h };

std::uint32_t mufu(Mufu function, std::uint32_t x);

/// On all lanes. `result` may be `x`.
void mufu(Mufu function, Lanes& result, const Lanes& x);

}  // namespace fiber::numerics
