// The common cases of `scalar.hpp` on all 32 lanes at once, with the same bits. All round to nearest even
// and keep subnormals. The result may be one of the operands.
#pragma once

#include "models/base/lanes.hpp"

namespace fiber::numerics {

void add_f32(Lanes& result, const Lanes& a, const Lanes& b);
void mul_f32(Lanes& result, const Lanes& a, const Lanes& b);
void fma_f32(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c);

/// On both halves of each lane.
void add_f16x2(Lanes& result, const Lanes& a, const Lanes& b);
void mul_f16x2(Lanes& result, const Lanes& a, const Lanes& b);
void fma_f16x2(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c);

/// Converts the low half of each lane to f32, and ignores the high half.
void widen_f16(Lanes& result, const Lanes& a);

/// Rounds two f32 into the halves of each lane.
void pack_f16x2(Lanes& result, const Lanes& high, const Lanes& low);
void pack_bf16x2(Lanes& result, const Lanes& high, const Lanes& low);

}  // namespace fiber::numerics
