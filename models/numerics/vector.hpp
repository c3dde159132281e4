// The common cases of `scalar.hpp` on all 32 lanes at once, with the same bits. All keep subnormals, and
// round to nearest even unless they take a `Rounding`. The result may be one of the operands.
#pragma once

#include "models/base/lanes.hpp"
#include "models/numerics/scalar.hpp"

namespace fiber::numerics {

void add_f32(Lanes& result, const Lanes& a, const Lanes& b, Rounding rounding = Rounding::kNearestEven);
void mul_f32(Lanes& result, const Lanes& a, const Lanes& b, Rounding rounding = Rounding::kNearestEven);
void fma_f32(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c,
             Rounding rounding = Rounding::kNearestEven);

/// On both halves of each lane.
void add_f16x2(Lanes& result, const Lanes& a, const Lanes& b);
void mul_f16x2(Lanes& result, const Lanes& a, const Lanes& b);
void fma_f16x2(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c);
void add_bf16x2(Lanes& result, const Lanes& a, const Lanes& b);
void mul_bf16x2(Lanes& result, const Lanes& a, const Lanes& b);
void fma_bf16x2(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c);

/// Converts the low half of each lane to f32, and ignores the high half.
void widen_f16(Lanes& result, const Lanes& a);
/// Likewise from the low bits, in any format up to f32.
void widen(Lanes& result, Format from, const Lanes& a);
/// From f32 to any narrower format.
void narrow(Lanes& result, Format to, const Lanes& a);

/// Rounds two f32 into the halves of each lane.
void pack_f16x2(Lanes& result, const Lanes& high, const Lanes& low);
void pack_bf16x2(Lanes& result, const Lanes& high, const Lanes& low);

void round_f32_to_integral(Lanes& result, const Lanes& a, Rounding rounding);
/// Integers of at most 32 bits.
void f32_to_integer(Lanes& result, IntegerType to, const Lanes& a, Rounding rounding);
void f32_from_integer(Lanes& result, IntegerType from, const Lanes& a, Rounding rounding);

}  // namespace fiber::numerics
