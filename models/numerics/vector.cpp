#include "models/numerics/vector.hpp"

#include <cstddef>
#include <cstdint>

#include "models/numerics/scalar.hpp"
#include "models/numerics/simd_targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "models/numerics/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fiber::numerics::HWY_NAMESPACE {
namespace {

#if FIBER_SIMD_TARGET

template <auto Operation, class... Sources>
void each_lane(Lanes& result, const Sources&... sources) {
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

Words to_bf16(Words x) {
  const Words rounded = hn::ShiftRight<16>(x + splat(0x7fff) + (hn::ShiftRight<16>(x) & splat(1)));
  return hn::IfThenElse(hn::RebindMask(kWords, hn::IsNaN(floats(x))), splat(kBf16.nan()), rounded);
}

Words add32(Words a, Words b) { return gpu_bits(floats(a) + floats(b)); }
Words mul32(Words a, Words b) { return gpu_bits(floats(a) * floats(b)); }
Words fma32(Words a, Words b, Words c) { return gpu_bits(hn::MulAdd(floats(a), floats(b), floats(c))); }
Words widen(Words a) { return gpu_bits(low_f16(a)); }
Words pack16(Words high, Words low) {
  return to_f16x2(floats(gpu_bits(floats(high))), floats(gpu_bits(floats(low))));
}
Words pack_b16(Words high, Words low) { return hn::ShiftLeft<16>(to_bf16(high)) | to_bf16(low); }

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
void each_lane(Lanes& result, const Sources&... sources) {
  for (std::size_t i = 0; i < kLanes; ++i) result[i] = static_cast<std::uint32_t>(Operation(sources[i]...));
}

Bits low(Bits x) { return x & 0xffff; }
Bits high(Bits x) { return x >> 16; }
Bits join(Bits upper, Bits lower) { return upper << 16 | lower; }

Bits add32(Bits a, Bits b) { return add(kF32, a, b); }
Bits mul32(Bits a, Bits b) { return mul(kF32, a, b); }
Bits fma32(Bits a, Bits b, Bits c) { return fma(kF32, a, b, c); }
Bits widen(Bits a) { return convert(kF32, kF16, low(a)); }
Bits pack16(Bits a, Bits b) { return join(convert(kF16, kF32, a), convert(kF16, kF32, b)); }
Bits pack_b16(Bits a, Bits b) { return join(convert(kBf16, kF32, a), convert(kBf16, kF32, b)); }
Bits add16(Bits a, Bits b) { return join(add(kF16, high(a), high(b)), add(kF16, low(a), low(b))); }
Bits mul16(Bits a, Bits b) { return join(mul(kF16, high(a), high(b)), mul(kF16, low(a), low(b))); }
Bits fma16(Bits a, Bits b, Bits c) {
  return join(fma(kF16, high(a), high(b), high(c)), fma(kF16, low(a), low(b), low(c)));
}

#endif

void add_f32_lanes(Lanes& d, const Lanes& a, const Lanes& b) { each_lane<add32>(d, a, b); }
void mul_f32_lanes(Lanes& d, const Lanes& a, const Lanes& b) { each_lane<mul32>(d, a, b); }
void fma_f32_lanes(Lanes& d, const Lanes& a, const Lanes& b, const Lanes& c) { each_lane<fma32>(d, a, b, c); }
void add_f16_lanes(Lanes& d, const Lanes& a, const Lanes& b) { each_lane<add16>(d, a, b); }
void mul_f16_lanes(Lanes& d, const Lanes& a, const Lanes& b) { each_lane<mul16>(d, a, b); }
void fma_f16_lanes(Lanes& d, const Lanes& a, const Lanes& b, const Lanes& c) { each_lane<fma16>(d, a, b, c); }
void widen_lanes(Lanes& d, const Lanes& a) { each_lane<widen>(d, a); }
void pack_f16_lanes(Lanes& d, const Lanes& a, const Lanes& b) { each_lane<pack16>(d, a, b); }
void pack_bf16_lanes(Lanes& d, const Lanes& a, const Lanes& b) { each_lane<pack_b16>(d, a, b); }

}  // namespace
}  // namespace fiber::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fiber::numerics {

HWY_EXPORT(add_f32_lanes);
HWY_EXPORT(mul_f32_lanes);
HWY_EXPORT(fma_f32_lanes);
HWY_EXPORT(add_f16_lanes);
HWY_EXPORT(mul_f16_lanes);
HWY_EXPORT(fma_f16_lanes);
HWY_EXPORT(widen_lanes);
HWY_EXPORT(pack_f16_lanes);
HWY_EXPORT(pack_bf16_lanes);

void add_f32(Lanes& result, const Lanes& a, const Lanes& b) {
  HWY_DYNAMIC_DISPATCH(add_f32_lanes)(result, a, b);
}

void mul_f32(Lanes& result, const Lanes& a, const Lanes& b) {
  HWY_DYNAMIC_DISPATCH(mul_f32_lanes)(result, a, b);
}

void fma_f32(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c) {
  HWY_DYNAMIC_DISPATCH(fma_f32_lanes)(result, a, b, c);
}

void add_f16x2(Lanes& result, const Lanes& a, const Lanes& b) {
  HWY_DYNAMIC_DISPATCH(add_f16_lanes)(result, a, b);
}

void mul_f16x2(Lanes& result, const Lanes& a, const Lanes& b) {
  HWY_DYNAMIC_DISPATCH(mul_f16_lanes)(result, a, b);
}

void fma_f16x2(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c) {
  HWY_DYNAMIC_DISPATCH(fma_f16_lanes)(result, a, b, c);
}

void widen_f16(Lanes& result, const Lanes& a) { HWY_DYNAMIC_DISPATCH(widen_lanes)(result, a); }

void pack_f16x2(Lanes& result, const Lanes& high, const Lanes& low) {
  HWY_DYNAMIC_DISPATCH(pack_f16_lanes)(result, high, low);
}

void pack_bf16x2(Lanes& result, const Lanes& high, const Lanes& low) {
  HWY_DYNAMIC_DISPATCH(pack_bf16_lanes)(result, high, low);
}

}  // namespace fiber::numerics
#endif
