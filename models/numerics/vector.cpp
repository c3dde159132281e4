// The host's own IEEE arithmetic, in loops with no branches, for the vectoriser.
#include "models/numerics/vector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "models/base/lane_loops.hpp"

namespace fiber::numerics {
namespace {

using Word = std::uint32_t;

constexpr auto kSign = static_cast<Word>(kF32.sign());
constexpr auto kNan = static_cast<Word>(kF32.nan());
constexpr auto kOne = static_cast<Word>(kF32.one());

template <class Operation, class... Sources>
void map_lanes(Lanes& result, Operation operation, const Sources&... sources) {
  FIBER_LANES_ARE_INDEPENDENT
  for (unsigned i = 0; i < kLanes; ++i) result[i] = operation(sources[i]...);
}

float real(Word x) { return std::bit_cast<float>(x); }
Word bits(float x) { return std::bit_cast<Word>(x); }
Word gpu_bits(float x) { return std::isnan(x) ? kNan : bits(x); }
float power_of_two(int exponent) {
  return real(static_cast<Word>(exponent + kF32.bias()) << kF32.fraction_bits);
}

/// An exact value, by the f32 that is nearest to it.
struct Nearest {
  Word value;
  Word too_small;  ///< 1 or 0, as to magnitude
  Word too_large;

  [[nodiscard]] Word directed(Rounding rounding) const {
    const Word negative = value >> 31;
    const Word outwards =
        (negative & Word{rounding == Rounding::kDown}) | (~negative & Word{rounding == Rounding::kUp});
    return value + (too_small & outwards) - (too_large & ~outwards);
  }
  /// With the last bit set if it is inexact, so that rounding it again does no harm.
  [[nodiscard]] Word to_odd() const { return (value - too_large) | too_small | too_large; }
};

/// Of a + b.
Nearest nearest_to_sum(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  const auto value = static_cast<float>(sum);
  const double error = (sum - value) + ((a - (sum - part)) + (b - part));
  // No f32 is this small, and a product of two is not: so the sign of a tiny error survives the conversion.
  const auto excess = static_cast<float>(error * 0x1p200) * std::copysign(1.0F, value);
  return {gpu_bits(value), Word{excess > 0}, Word{excess < 0}};
}

Nearest nearest_to_fma(Word a, Word b, Word c) { return nearest_to_sum(double{real(a)} * real(b), real(c)); }

Word directed_fma(Word a, Word b, Word c, Rounding rounding) {
  const Word result = nearest_to_fma(a, b, c).directed(rounding);
  // Rounded down, a sum that cancels is -0.
  const Word sign_of_zero = rounding == Rounding::kDown ? ((a ^ b) | c) & kSign : 0;
  const bool cancels = static_cast<float>((double{real(a)} * real(b) + real(c)) * 0x1p200) == 0;
  return result | (cancels ? sign_of_zero : 0);
}

/// The addend that leaves a product as it is.
Word zero_for(Word a, Word b) { return (a ^ b) & kSign; }

Word to_bf16(Word x) { return std::isnan(real(x)) ? kBf16.nan() : (x + 0x7fff + (x >> 16 & 1)) >> 16; }

/// `operation` on f32 values, for both halves.
template <class Operation>
auto on_bf16_pairs(Operation operation) {
  return [=](auto... words) {
    return to_bf16(operation((words & 0xffff'0000)...)) << 16 | to_bf16(operation((words << 16)...));
  };
}

}  // namespace

void add_f32(Lanes& result, const Lanes& a, const Lanes& b, Rounding rounding) {
  if (rounding == Rounding::kNearestEven)
    return map_lanes(
        result, [](Word x, Word y) { return gpu_bits(real(x) + real(y)); }, a, b);
  map_lanes(
      result, [=](Word x, Word y) { return directed_fma(x, kOne, y, rounding); }, a, b);
}

void mul_f32(Lanes& result, const Lanes& a, const Lanes& b, Rounding rounding) {
  if (rounding == Rounding::kNearestEven)
    return map_lanes(
        result, [](Word x, Word y) { return gpu_bits(real(x) * real(y)); }, a, b);
  map_lanes(
      result, [=](Word x, Word y) { return directed_fma(x, y, zero_for(x, y), rounding); }, a, b);
}

void fma_f32(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c, Rounding rounding) {
  const auto fused = [](Word x, Word y, Word z) { return gpu_bits(std::fma(real(x), real(y), real(z))); };
  if (rounding == Rounding::kNearestEven) return map_lanes(result, fused, a, b, c);
  map_lanes(
      result, [=](Word x, Word y, Word z) { return directed_fma(x, y, z, rounding); }, a, b, c);
}

// f32 has more than twice bf16's precision, so a sum may be rounded twice.
void add_bf16x2(Lanes& result, const Lanes& a, const Lanes& b) {
  map_lanes(result, on_bf16_pairs([](Word x, Word y) { return bits(real(x) + real(y)); }), a, b);
}

void mul_bf16x2(Lanes& result, const Lanes& a, const Lanes& b) {
  const auto product = [](Word x, Word y) { return nearest_to_fma(x, y, zero_for(x, y)).to_odd(); };
  map_lanes(result, on_bf16_pairs(product), a, b);
}

void fma_bf16x2(Lanes& result, const Lanes& a, const Lanes& b, const Lanes& c) {
  const auto fused = [](Word x, Word y, Word z) { return nearest_to_fma(x, y, z).to_odd(); };
  map_lanes(result, on_bf16_pairs(fused), a, b, c);
}

void pack_bf16x2(Lanes& result, const Lanes& high, const Lanes& low) {
  map_lanes(
      result, [](Word x, Word y) { return to_bf16(x) << 16 | to_bf16(y); }, high, low);
}

void widen(Lanes& result, Format from, const Lanes& a) {
  if (from == kF16) return widen_f16(result, a);
  const auto all = static_cast<Word>(from.nan());
  const auto max_finite = static_cast<Word>(from.max_finite());
  const Word infinity = from.has_infinity ? from.infinity() : 0;
  const unsigned shift = kF32.fraction_bits - from.fraction_bits - from.padding_bits;
  const float scale = power_of_two(kF32.bias() - from.bias());
  const auto widened = [=](Word x) {
    const Word size = x & all;
    const Word sign = x << (32 - from.width()) & kSign;
    const Word special = size == infinity ? sign | static_cast<Word>(kF32.infinity()) : kNan;
    return size > max_finite ? special : sign | bits(real(size << shift) * scale);
  };
  map_lanes(result, widened, a);
}

void narrow(Lanes& result, Format to, const Lanes& a) {
  if (to == kF16) return pack_f16x2(result, {}, a);
  if (to == kBf16) return pack_bf16x2(result, {}, a);
  const unsigned lost = kF32.fraction_bits - to.fraction_bits;
  const Word rebias = static_cast<Word>(kF32.bias() - to.bias()) << to.fraction_bits;
  const float min_normal = power_of_two(to.min_exponent());
  // Its last place is that of the subnormals, so adding it rounds them.
  const float aligner = power_of_two(to.min_exponent() + static_cast<int>(lost));
  const Word limit = (to.has_infinity ? to.infinity() : to.max_finite()) >> to.padding_bits;
  const auto nan = static_cast<Word>(to.nan());
  const auto narrowed = [=](Word x) {
    const Word size = x & ~kSign;
    const Word normal = ((size + (1U << (lost - 1)) - 1 + (size >> lost & 1)) >> lost) - rebias;
    const Word subnormal = bits(real(size) + aligner) - bits(aligner);
    const Word fields = std::min(real(size) < min_normal ? subnormal : normal, limit);
    return std::isnan(real(x)) ? nan : (x & kSign) >> (32 - to.width()) | fields << to.padding_bits;
  };
  map_lanes(result, narrowed, a);
}

void round_f32_to_integral(Lanes& result, const Lanes& a, Rounding rounding) {
  const auto by = [&](auto round) {
    map_lanes(
        result, [=](Word x) { return gpu_bits(round(real(x))); }, a);
  };
  switch (rounding) {
    case Rounding::kNearestEven: return by([](float x) { return std::nearbyint(x); });
    case Rounding::kDown: return by([](float x) { return std::floor(x); });
    case Rounding::kUp: return by([](float x) { return std::ceil(x); });
    case Rounding::kTowardZero: return by([](float x) { return std::trunc(x); });
  }
}

void f32_to_integer(Lanes& result, IntegerType to, const Lanes& a, Rounding rounding) {
  round_f32_to_integral(result, a, rounding);
  const double count = power_of_two(to.width);
  const double lowest = to.is_signed ? -count / 2 : 0;
  // Hosts convert whole vectors only to signed integers.
  const Word bias = to.is_signed ? 0 : kSign;
  const auto converted = [=](Word x) {
    const double whole = std::clamp<double>(real(x == kNan ? 0 : x), lowest, lowest + count - 1);
    return static_cast<Word>(static_cast<std::int32_t>(whole - bias)) + bias;
  };
  map_lanes(result, converted, result);
}

void f32_from_integer(Lanes& result, IntegerType from, const Lanes& a, Rounding rounding) {
  const Word mask = ~Word{0} >> (32 - from.width);
  const Word sign = from.is_signed ? Word{1} << (from.width - 1) : 0;
  const auto nearest = [=](Word x) {
    const auto biased = static_cast<std::int32_t>((x & mask) ^ sign ^ kSign);
    return nearest_to_sum(biased, 0x1p31 - sign);
  };
  if (rounding == Rounding::kNearestEven)
    return map_lanes(
        result, [=](Word x) { return nearest(x).value; }, a);
  map_lanes(
      result, [=](Word x) { return nearest(x).directed(rounding); }, a);
}

}  // namespace fiber::numerics
