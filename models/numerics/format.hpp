// Floating-point formats, and what can be done to their bit patterns without rounding.
#pragma once

#include <cstdint>

namespace fiber::numerics {

/// A value's bit pattern, in the low bits. The bits above the format's width must be zero.
using Bits = std::uint64_t;

/// In the order of SASS's .RN, .RM, .RP and .RZ.
enum class Rounding : std::uint8_t { kNearestEven, kDown, kUp, kTowardZero };

struct Format {
  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  /// Unused bits below the fraction: ignored when read, written as zero.
  std::uint8_t padding_bits = 0;
  /// Without infinity, the highest exponent holds numbers and only the all-ones magnitude is NaN.
  bool has_infinity = true;

  constexpr bool operator==(const Format&) const = default;

  [[nodiscard]] constexpr unsigned width() const { return 1U + exponent_bits + fraction_bits + padding_bits; }
  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  /// The exponent of the smallest normal number, which subnormals share.
  [[nodiscard]] constexpr int min_exponent() const { return 1 - bias(); }

  [[nodiscard]] constexpr Bits last_place() const { return Bits{1} << padding_bits; }
  [[nodiscard]] constexpr Bits min_normal() const { return last_place() << fraction_bits; }
  [[nodiscard]] constexpr Bits one() const { return min_normal() * static_cast<Bits>(bias()); }
  [[nodiscard]] constexpr Bits sign() const { return min_normal() << exponent_bits; }
  /// All ones but the sign: the NaN that the GPU makes in every format but f64.
  [[nodiscard]] constexpr Bits nan() const { return sign() - last_place(); }
  /// The first magnitude above the finite ones; NaN in a format without infinity.
  [[nodiscard]] constexpr Bits infinity() const { return has_infinity ? sign() - min_normal() : nan(); }
  [[nodiscard]] constexpr Bits max_finite() const { return infinity() - last_place(); }
};

inline constexpr Format kF64{11, 52};
inline constexpr Format kF32{8, 23};
inline constexpr Format kTf32{8, 10, 13};
inline constexpr Format kF16{5, 10};
inline constexpr Format kBf16{8, 7};
inline constexpr Format kE5m2{5, 2};
inline constexpr Format kE4m3{4, 3, 0, false};

constexpr Bits magnitude(Format format, Bits x) { return x & format.nan(); }
constexpr bool is_negative(Format format, Bits x) { return (x & format.sign()) != 0; }
constexpr bool is_zero(Format format, Bits x) { return magnitude(format, x) == 0; }
constexpr bool is_finite(Format format, Bits x) { return magnitude(format, x) <= format.max_finite(); }
constexpr bool is_infinite(Format format, Bits x) {
  return format.has_infinity && magnitude(format, x) == format.infinity();
}
constexpr bool is_nan(Format format, Bits x) { return !is_finite(format, x) && !is_infinite(format, x); }

/// .FTZ: a subnormal becomes the zero of its sign.
constexpr Bits flush_subnormal(Format format, Bits x) {
  return magnitude(format, x) < format.min_normal() ? x & format.sign() : x;
}

/// .SAT: clamps to [+0, 1]; NaN becomes +0.
constexpr Bits saturate(Format format, Bits x) {
  if (is_negative(format, x) || is_nan(format, x)) return 0;
  return x > format.one() ? format.one() : x;
}

/// .RELU: clamps from below to +0; NaN stays NaN.
constexpr Bits relu(Format format, Bits x) {
  if (is_nan(format, x)) return format.nan();
  return is_negative(format, x) ? 0 : x;
}

/// .SATFINITE: an infinity becomes the largest finite value of its sign.
constexpr Bits clamp_to_finite(Format format, Bits x) {
  return is_infinite(format, x) ? x - format.last_place() : x;
}

}  // namespace fiber::numerics
