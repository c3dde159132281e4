#include "models/numerics/scalar.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <utility>

#include "models/numerics/exact.hpp"

namespace fiber::numerics {
namespace {

constexpr Bits kF64Quiet = kF64.min_normal() >> 1;

bool rounds_away(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::kDown : Rounding::kUp);
}

/// The lowest bit of the result is set if any bit was lost.
Wide shift_right_sticky(Wide x, int count) {
  if (count >= 128) return x != 0 ? 1 : 0;
  const Wide kept = x >> count;
  return kept | ((kept << count) != x ? 1 : 0);
}

/// Moves the leading bit to 125: room for a carry above, and for a sticky bit far below any product.
Exact normalised(const Exact& x) {
  const int shift = 126 - bit_width(x.significand);
  return {x.negative, x.significand << shift, x.scale - shift};
}

Exact sum(Exact a, Exact b, Rounding rounding) {
  if (a.significand == 0 && b.significand != 0) return b;
  if (b.significand == 0 && a.significand != 0) return a;
  a = normalised(a);
  b = normalised(b);
  if (std::pair(a.scale, a.significand) < std::pair(b.scale, b.significand)) std::swap(a, b);
  const Wide smaller = shift_right_sticky(b.significand, a.scale - b.scale);
  if (a.negative == b.negative) return {a.negative, a.significand + smaller, a.scale};
  const Wide difference = a.significand - smaller;
  return {difference == 0 ? rounding == Rounding::kDown : a.negative, difference, a.scale};
}

Bits round_or_flush(Format format, const Exact& x, Rounding rounding, Underflow underflow) {
  if (underflow == Underflow::kFlush) {
    // Doubled, a value just below the normal range is rounded at full precision.
    const Bits doubled = round(format, {x.negative, x.significand, x.scale + 1}, rounding);
    if (magnitude(format, doubled) < 2 * format.min_normal()) return sign_bit(format, x.negative);
  }
  return round(format, x, rounding);
}

/// The result of an invalid operation, such as 0 * infinity.
Bits invalid(Format format) {
  return format == kF64 ? kF64.sign() | kF64.infinity() | kF64Quiet : format.nan();
}

/// Only f64 keeps a NaN's sign and payload: those of the first NaN in the list.
std::optional<Bits> propagated_nan(Format format, std::initializer_list<Bits> operands) {
  for (const Bits x : operands) {
    if (is_nan(format, x)) return format == kF64 ? x | kF64Quiet : format.nan();
  }
  return std::nullopt;
}

/// Neither is NaN, and at least one is infinite.
Bits infinite_product(Format format, Bits a, Bits b) {
  if (is_zero(format, a) || is_zero(format, b)) return invalid(format);
  return ((a ^ b) & format.sign()) | format.infinity();
}

/// Orders numbers, with -0 just below +0.
std::int64_t rank(Format format, Bits x) {
  const auto size = static_cast<std::int64_t>(magnitude(format, x));
  return is_negative(format, x) ? ~size : size;
}

Bits pick(Format format, Bits a, Bits b, bool prefer_a) {
  if (is_nan(format, a)) return is_nan(format, b) ? *propagated_nan(format, {b}) : b;
  return prefer_a || is_nan(format, b) ? a : b;
}

/// Conversions to and from f64 keep a NaN's sign and the top of its payload.
Bits converted_nan(Format to, Format from, Bits x) {
  if (to != kF64 && from != kF64) return to.nan();
  const Bits fraction = (magnitude(from, x) % from.min_normal()) >> from.padding_bits;
  const Bits payload = (fraction << (64 - from.fraction_bits)) >> (64 - to.fraction_bits) << to.padding_bits;
  return sign_bit(to, is_negative(from, x)) | to.infinity() | (to.min_normal() >> 1) | payload;
}

}  // namespace

Wide in_units(const Exact& x, int scale, Rounding rounding) {
  if (scale <= x.scale) return x.significand == 0 ? 0 : x.significand << (x.scale - scale);
  const Wide quarters = shift_right_sticky(x.significand << 1, scale - x.scale - 1);
  const Wide whole = quarters >> 2;
  const Wide rest = quarters & 3;
  const bool up = rounding == Rounding::kNearestEven ? rest + (whole & 1) > 2
                                                     : rest != 0 && rounds_away(rounding, x.negative);
  return whole + (up ? 1 : 0);
}

Bits round(Format format, const Exact& x, Rounding rounding) {
  const Bits sign = sign_bit(format, x.negative);
  if (x.significand == 0) return sign;
  const int exponent = std::max(x.scale + bit_width(x.significand) - 1, format.min_exponent());
  // The leading bit, and a carry out of the rounding, add into the exponent field.
  const Wide fields = (static_cast<Wide>(exponent - format.min_exponent()) << format.fraction_bits) +
                      in_units(x, exponent - format.fraction_bits, rounding);
  const Wide size = fields << format.padding_bits;
  if (size <= format.max_finite()) return sign | static_cast<Bits>(size);
  const bool outwards = rounding == Rounding::kNearestEven || rounds_away(rounding, x.negative);
  return sign | (outwards && format.has_infinity ? format.infinity() : format.max_finite());
}

Bits add(Format format, Bits a, Bits b, Rounding rounding) {
  if (is_finite(format, a) && is_finite(format, b)) {
    return round(format, sum(unpack(format, a), unpack(format, b), rounding), rounding);
  }
  if (const auto nan = propagated_nan(format, {b, a})) return *nan;
  if ((a ^ b) == format.sign()) return invalid(format);
  return is_infinite(format, a) ? a : b;
}

Bits mul(Format format, Bits a, Bits b, Rounding rounding, Underflow underflow) {
  return mul_scaled(format, a, b, 0, rounding, underflow);
}

Bits mul_scaled(Format format, Bits a, Bits b, int scale, Rounding rounding, Underflow underflow) {
  if (is_finite(format, a) && is_finite(format, b)) {
    Exact result = product(unpack(format, a), unpack(format, b));
    result.scale += scale;
    return round_or_flush(format, result, rounding, underflow);
  }
  return propagated_nan(format, {b, a}).value_or(infinite_product(format, a, b));
}

Bits fma(Format format, Bits a, Bits b, Bits c, Rounding rounding, Underflow underflow) {
  const bool finite_product = is_finite(format, a) && is_finite(format, b);
  if (finite_product && is_finite(format, c)) {
    const Exact exact = product(unpack(format, a), unpack(format, b));
    return round_or_flush(format, sum(exact, unpack(format, c), rounding), rounding, underflow);
  }
  if (const auto nan = propagated_nan(format, {b, c, a})) return *nan;
  return finite_product ? c : add(format, infinite_product(format, a, b), c);
}

std::partial_ordering compare(Format format, Bits a, Bits b) {
  if (is_nan(format, a) || is_nan(format, b)) return std::partial_ordering::unordered;
  if (is_zero(format, a | b)) return std::partial_ordering::equivalent;
  return rank(format, a) <=> rank(format, b);
}

Bits minimum(Format format, Bits a, Bits b) { return pick(format, a, b, rank(format, a) < rank(format, b)); }

Bits maximum(Format format, Bits a, Bits b) { return pick(format, a, b, rank(format, a) > rank(format, b)); }

Bits convert(Format to, Format from, Bits x, Rounding rounding) {
  if (is_finite(from, x)) return round(to, unpack(from, x), rounding);
  if (is_nan(from, x)) return converted_nan(to, from, x);
  return sign_bit(to, is_negative(from, x)) | (to.has_infinity ? to.infinity() : to.max_finite());
}

Bits round_to_integral(Format format, Bits x, Rounding rounding) {
  if (!is_finite(format, x)) return propagated_nan(format, {x}).value_or(x);
  const Exact value = unpack(format, x);
  return value.scale >= 0 ? x : round(format, {value.negative, in_units(value, 0, rounding), 0}, rounding);
}

std::uint64_t to_integer(IntegerType to, Format from, Bits x, Rounding rounding) {
  const std::uint64_t top_bit = std::uint64_t{1} << (to.width - 1);
  if (is_nan(from, x)) {
    if (to.width < 64 && from != kF64) return 0;
    return to.is_signed ? -top_bit : top_bit;
  }
  const Exact value = unpack(from, x);
  const std::uint64_t highest = to.is_signed ? top_bit - 1 : 2 * top_bit - 1;
  const std::uint64_t below_zero = to.is_signed ? top_bit : 0;
  std::uint64_t size = value.negative ? below_zero : highest;
  if (is_finite(from, x) && value.scale < 64) {
    size = static_cast<std::uint64_t>(std::min<Wide>(size, in_units(value, 0, rounding)));
  }
  return value.negative ? -size : size;
}

Bits from_integer(Format to, IntegerType from, std::uint64_t x, Rounding rounding) {
  const int unused = 64 - from.width;
  const std::uint64_t at_top = x << unused;
  const bool negative = from.is_signed && (at_top >> 63) != 0;
  return round(to, {negative, negative ? -at_top : at_top, -unused}, rounding);
}

}  // namespace fiber::numerics
