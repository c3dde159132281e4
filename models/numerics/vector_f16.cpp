// The forms of `vector.hpp` that need the host's conversions of f16.
#include <cstddef>
#include <cstdint>

#include "models/numerics/simd.hpp"
#include "models/numerics/vector.hpp"

HWY_BEFORE_NAMESPACE();
namespace fiber::numerics {
namespace {

#if FIBER_SIMD

template <auto Operation, class... Sources>
void map_lanes(Lanes& result, const Sources&... sources) {
  for (std::size_t i = 0; i < kLanes; i += kWidth) {
    hn::Store(Operation(hn::Load(kWords, &sources[i])...), kWords, &result[i]);
  }
}

Words gpu_bits(Floats x) {
  return hn::IfThenElse(hn::RebindMask(kWords, hn::IsNaN(x)), splat(kF32.nan()), bits(x));
}

/// a * b + c of f16 values, with the last bit set if inexact, so that rounding it again does no harm.
Floats fma_to_odd(Floats a, Floats b, Floats c) {
  const Floats product = a * b;
  const Floats sum = product + c;
  const Floats part = sum - product;
  const Floats error = (product - (sum - part)) + (c - part);
  const Words truncated = bits(sum) - hn::ShiftRight<31>(bits(sum) ^ bits(error));
  return hn::IfThenElse(hn::Abs(error) > hn::Zero(kFloats), floats(truncated | splat(1)), sum);
}

Words widen16(Words a) { return gpu_bits(low_f16(a)); }
Words pack16(Words high, Words low) {
  return to_f16x2(floats(gpu_bits(floats(high))), floats(gpu_bits(floats(low))));
}

// f32 has more than twice f16's precision, so a sum or product may be rounded twice.
Words add16(Words a, Words b) {
  return pack16(bits(high_f16(a) + high_f16(b)), bits(low_f16(a) + low_f16(b)));
}
Words mul16(Words a, Words b) {
  return pack16(bits(high_f16(a) * high_f16(b)), bits(low_f16(a) * low_f16(b)));
}
Words fma16(Words a, Words b, Words c) {
  return pack16(bits(fma_to_odd(high_f16(a), high_f16(b), high_f16(c))),
                bits(fma_to_odd(low_f16(a), low_f16(b), low_f16(c))));
}

#else

template <auto Operation, class... Sources>
void map_lanes(Lanes& result, const Sources&... sources) {
  for (std::size_t i = 0; i < kLanes; ++i) result[i] = static_cast<std::uint32_t>(Operation(sources[i]...));
}

Bits low(Bits x) { return x & 0xffff; }
Bits high(Bits x) { return x >> 16; }
Bits join(Bits upper, Bits lower) { return upper << 16 | lower; }

Bits widen16(Bits a) { return convert(kF32, kF16, low(a)); }
Bits pack16(Bits a, Bits b) { return join(convert(kF16, kF32, a), convert(kF16, kF32, b)); }
Bits add16(Bits a, Bits b) { return join(add(kF16, high(a), high(b)), add(kF16, low(a), low(b))); }
Bits mul16(Bits a, Bits b) { return join(mul(kF16, high(a), high(b)), mul(kF16, low(a), low(b))); }
Bits fma16(Bits a, Bits b, Bits c) {
  return join(fma(kF16, high(a), high(b), high(c)), fma(kF16, low(a), low(b), low(c)));
}

#endif

}  // namespace

void add_f16x2(Lanes& result, const Lanes& a, const Lanes& b) { map_lanes<add16>(result, a, b); }
void mul_f16x2(Lanes& result, const Lanes& a, const Lanes& b) { map_lanes<mul16>(result, a, b); }
void fma_f16x2(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c) {
  map_lanes<fma16>(result, a, b, c);
}
void widen_f16(Lanes& result, const Lanes& a) { map_lanes<widen16>(result, a); }
void pack_f16x2(Lanes& result, const Lanes& high, const Lanes& low) { map_lanes<pack16>(result, high, low); }

}  // namespace fiber::numerics
HWY_AFTER_NAMESPACE();
