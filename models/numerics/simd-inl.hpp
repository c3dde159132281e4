// Vector types and f16 conversions. Highway's toggling guard lets this be included once for each target.
#if defined(FIBER_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FIBER_SIMD_INL
#undef FIBER_SIMD_INL
#else
#define FIBER_SIMD_INL
#endif

#include "models/numerics/simd_targets.hpp"

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#if FIBER_SIMD_TARGET
HWY_BEFORE_NAMESPACE();
namespace fiber::numerics::HWY_NAMESPACE {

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

}  // namespace fiber::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
