// Host vectors, for what a compiler does not vectorise by itself. They serve AVX2 and 64-bit NEON alone: both
// have IEEE conversions of f16, which Highway only approximates elsewhere. Other hosts take scalar code.
#pragma once

// The target is the build's. Choosing one at run time would link libhwy, which takes 5 ms to load.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "models/base/lanes.hpp"

#define FIBER_SIMD (HWY_TARGET == HWY_AVX2 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64))

#if FIBER_SIMD
HWY_BEFORE_NAMESPACE();
namespace fiber::numerics {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::uint32_t> kWords;
inline constexpr hn::ScalableTag<std::int32_t> kInts;
inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<std::int16_t> kPairs;
inline constexpr hn::Rebind<std::uint16_t, decltype(kWords)> kShorts;
inline constexpr hn::Rebind<hwy::float16_t, decltype(kWords)> kHalves;
inline constexpr std::size_t kWidth = hn::MaxLanes(kWords);

using Words = hn::Vec<decltype(kWords)>;
using Ints = hn::Vec<decltype(kInts)>;
using Floats = hn::Vec<decltype(kFloats)>;
using Pairs = hn::Vec<decltype(kPairs)>;

HWY_INLINE Words splat(std::uint32_t x) { return hn::Set(kWords, x); }
HWY_INLINE Words bits(Floats x) { return hn::BitCast(kWords, x); }
HWY_INLINE Floats floats(Words x) { return hn::BitCast(kFloats, x); }

HWY_INLINE Floats low_f16(Words x) {
  return hn::PromoteTo(kFloats, hn::BitCast(kHalves, hn::TruncateTo(kShorts, x)));
}
HWY_INLINE Floats high_f16(Words x) { return low_f16(hn::ShiftRight<16>(x)); }

HWY_INLINE Words to_f16(Floats x) {
  return hn::PromoteTo(kWords, hn::BitCast(kShorts, hn::DemoteTo(kHalves, x)));
}
HWY_INLINE Words to_f16x2(Floats high, Floats low) { return hn::ShiftLeft<16>(to_f16(high)) | to_f16(low); }

/// Of a tile of a matrix product.
inline constexpr std::size_t kColumns = 8;
/// The lanes of a row, which are one 128-bit block of a host vector.
inline constexpr std::size_t kQuad = 4;

/// Orders a register of B by word, and within that even columns before odd: as a quad's accumulators have
/// them.
HWY_INLINE void order_by_word(const Lanes& b, Lanes& out) {
  for (std::size_t at = 0; at < kColumns; at += kWidth) {
    const Words first = hn::Load(kWords, &b[at]);
    const Words second = hn::Load(kWords, &b[at + kColumns]);
    const Words third = hn::Load(kWords, &b[at + 2 * kColumns]);
    const Words fourth = hn::Load(kWords, &b[at + 3 * kColumns]);
    const Words low_a = hn::InterleaveLower(kWords, first, third);
    const Words low_b = hn::InterleaveLower(kWords, second, fourth);
    const Words high_a = hn::InterleaveUpper(kWords, first, third);
    const Words high_b = hn::InterleaveUpper(kWords, second, fourth);
    hn::Store(hn::InterleaveLower(kWords, low_a, low_b), kWords, &out[at]);
    hn::Store(hn::InterleaveUpper(kWords, low_a, low_b), kWords, &out[at + kColumns]);
    hn::Store(hn::InterleaveLower(kWords, high_a, high_b), kWords, &out[at + 2 * kColumns]);
    hn::Store(hn::InterleaveUpper(kWords, high_a, high_b), kWords, &out[at + 3 * kColumns]);
  }
}

}  // namespace fiber::numerics
HWY_AFTER_NAMESPACE();
#endif
