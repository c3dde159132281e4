// Each function is a table of quadratics, as in Oberman and Siu, "A High-Performance Area-Efficient
// Multifunction Interpolator" (ARITH 2005). The high bits of a fixed-point operand pick the segment, the
// other 17 are its variable, and the sum is truncated.
#include "models/numerics/mufu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <numeric>
#include <span>

#include "models/numerics/mufu_tables.hpp"
#include "models/numerics/scalar.hpp"

namespace fiber::numerics {
namespace {

using Word = std::uint32_t;

constexpr unsigned kVariableBits = 17;
constexpr unsigned kFractionBits = kF32.fraction_bits;
constexpr Word kFraction = (1U << kFractionBits) - 1;
constexpr auto kSign = static_cast<Word>(kF32.sign());
constexpr auto kOne = static_cast<Word>(kF32.one());
constexpr auto kInfinity = static_cast<Word>(kF32.infinity());
constexpr auto kNan = static_cast<Word>(kF32.nan());

/// The squarer drops the low bits of each partial product.
Word truncated_square(Word x) {
  Word sum = 0;
#pragma GCC unroll 17
  for (unsigned bit = 0; bit < kVariableBits; ++bit) sum += x >> (kVariableBits + 1 - bit) & -(x >> bit & 1);
  return sum / 2;
}

/// Filled at its first use, which takes less time than to load it.
std::array<std::uint16_t, 1U << kVariableBits> squares;

void fill_squares() {
  [[maybe_unused]] static const bool kFilled = [] {
    for (Word x = 0; x < squares.size(); ++x) squares[x] = truncated_square(x);
    return true;
  }();
}

std::int64_t interpolate(std::span<const tables::Segment> table, Word place) {
  const tables::Segment& segment = table[place >> kVariableBits];
  const Word x = place % (1U << kVariableBits);
  return segment.constant + std::int64_t{segment.linear} * x + std::int64_t{segment.quadratic} * squares[x];
}

int exponent_of(Word x) { return static_cast<int>((x & ~kSign) >> kFractionBits) - kF32.bias(); }
bool flushes(Word x) { return exponent_of(x) < kF32.min_exponent(); }

/// sum * 2^scale, truncated, and flushed if it is subnormal.
Word truncated(std::uint64_t sum, int scale) {
  const int zeros = std::countl_zero(sum);
  const int biased = 63 - zeros + scale + kF32.bias();
  if (sum == 0 || biased <= 0) return 0;
  if (biased > 2 * kF32.bias()) return kInfinity;
  return static_cast<Word>(biased) << kFractionBits |
         (static_cast<Word>(sum << zeros >> (63 - kFractionBits)) & kFraction);
}

/// The low 32 bits of |x| * 2^bits.
Word fixed_point(Word x, int bits) {
  const Word significand = (x & kFraction) | (kFraction + 1);
  const int shift = exponent_of(x) + bits - static_cast<int>(kFractionBits);
  if (shift <= -32 || shift >= 32) return 0;
  return shift < 0 ? significand >> -shift : significand << shift;
}

/// The hardware negates a fraction by inverting it.
Word exp2(Word x) {
  const bool negative = is_negative(kF32, x);
  if (is_nan(kF32, x)) return kNan;
  if (exponent_of(x) >= 7) return negative ? 0 : kInfinity;
  const Word size = fixed_point(x, kFractionBits);
  const Word complement = (size & kFraction) == 0 ? -size : ~size;
  const auto operand = static_cast<std::int32_t>(negative ? complement : size);
  return truncated(interpolate(tables::kExp2, operand & kFraction), (operand >> kFractionBits) - 38);
}

Word log2(Word x) {
  if (flushes(x)) return kSign | kInfinity;
  if (x >= kInfinity) return x == kInfinity ? x : kNan;
  if (x == kOne) return 0;
  const std::int64_t sum =
      (std::int64_t{exponent_of(x)} << 36) + (interpolate(tables::kLog2, x & kFraction) >> 2);
  return sum < 0 ? kSign | truncated(~sum, -36) : truncated(sum, -36);
}

Word reciprocal(Word x) {
  const Word sign = x & kSign;
  if (flushes(x)) return sign | kInfinity;
  if (!is_finite(kF32, x)) return is_nan(kF32, x) ? kNan : sign;
  return sign | truncated(interpolate(tables::kReciprocal, (x & kFraction) << 1), -40 - exponent_of(x));
}

/// A root's table runs from 1 to 4.
Word root_place(Word x) { return (x - kOne) % (2U << kFractionBits); }

Word reciprocal_root(Word x) {
  if (flushes(x)) return (x & kSign) | kInfinity;
  if (x >= kInfinity) return x == kInfinity ? 0 : kNan;
  const Word place = root_place(x);
  const std::int64_t sum = place == 0 ? std::int64_t{1} << 40 : interpolate(tables::kReciprocalRoot, place);
  return truncated(sum, -40 - (exponent_of(x) >> 1));
}

Word root(Word x) {
  if (flushes(x)) return x & kSign;
  if (x >= kInfinity) return x == kInfinity ? x : kNan;
  return truncated(interpolate(tables::kRoot, root_place(x)), -40 + (exponent_of(x) >> 1));
}

/// The sine of |x| and some quarters of a revolution more.
Word shifted_sine(Word x, unsigned quarters, Word sign) {
  if (!is_finite(kF32, x)) return kNan;
  const Word angle = fixed_point(x, kFractionBits + 2) + (quarters << kFractionBits);
  const unsigned quarter = angle >> kFractionBits;
  const Word place = ((quarter & 1) != 0 ? ~angle : angle) & kFraction;
  return (sign ^ ((quarter & 2) != 0 ? kSign : 0)) | truncated(interpolate(tables::kSine, place), -37);
}

Word sine(Word x) { return shifted_sine(x, 0, x & kSign); }
Word cosine(Word x) { return shifted_sine(x, 1, 0); }

/// Each power of two from 2^-8 to 2^2 has segments of its own.
Word tanh(Word x) {
  static constexpr std::array<unsigned, 11> kSegments{1, 1, 1, 2, 2, 4, 4, 4, 8, 16, 8};
  if (is_nan(kF32, x)) return kNan;
  const int range = exponent_of(x) + 8;
  if (range < 0) return x;
  if (range >= std::ssize(kSegments)) return (x & kSign) | kOne;
  const Word first = std::accumulate(kSegments.begin(), kSegments.begin() + range, 0U);
  const Word place = (x & kFraction) * kSegments[range] >> (kFractionBits - kVariableBits);
  return (x & kSign) | truncated(interpolate(tables::kTanh, (first << kVariableBits) + place), -39);
}

/// `Function(2^Step * x)` is `Function(x) / 2`, which brings an f64's exponent into the range of an f32's.
template <Word (*Function)(Word), int Step>
Word on_high_word(Word x) {
  constexpr unsigned kHighBits = kF64.fraction_bits - 32;
  constexpr unsigned kExtraBits = kFractionBits - kHighBits;
  constexpr int kSpecial = 2 * kF64.bias() + 1;
  const auto biased = static_cast<int>((x & ~kSign) >> kHighBits);
  const int halvings = (biased - kF64.bias()) / Step;
  int narrow = biased - kF64.bias() - Step * halvings + kF32.bias();
  if (biased == 0 || biased == kSpecial) narrow = biased == 0 ? 0 : 2 * kF32.bias() + 1;
  const Word y =
      Function((x & kSign) | static_cast<Word>(narrow) << kFractionBits | (x << kExtraBits & kFraction));
  if (y == kNan) return kNan;
  if (is_infinite(kF32, y)) return (y & kSign) | static_cast<Word>(kSpecial) << kHighBits;
  const int wide = exponent_of(y) - halvings + kF64.bias();
  if (flushes(y) || wide <= 0) return y & kSign;
  return (y & kSign) | static_cast<Word>(wide) << kHighBits | (y & kFraction) >> kExtraBits;
}

template <Word (*Function)(Word)>
[[gnu::flatten]] void on_all(std::span<Word> result, const Word* x) {
  fill_squares();
  for (Word& y : result) y = Function(*x++);
}

/// In the order of `Mufu`.
constexpr std::array kFunctions{on_all<exp2>,
                                on_all<log2>,
                                on_all<reciprocal>,
                                on_all<reciprocal_root>,
                                on_all<root>,
                                on_all<sine>,
                                on_all<cosine>,
                                on_all<tanh>,
                                on_all<on_high_word<reciprocal, 1>>,
                                on_all<on_high_word<reciprocal_root, 2>>};

}  // namespace

std::uint32_t mufu(Mufu function, std::uint32_t x) {
  kFunctions[static_cast<std::size_t>(function)]({&x, 1}, &x);
  return x;
}

Bits mufu(Mufu function, Format format, Bits x) {
  const Word y = mufu(function, static_cast<Word>(convert(kF32, format, x)));
  return exponent_of(y) > format.bias() ? convert(format, kF32, y)
                                        : convert(format, kF32, y, Rounding::kTowardZero);
}

void mufu(Mufu function, Lanes& result, const Lanes& x) {
  kFunctions[static_cast<std::size_t>(function)](result, x.data());
}

}  // namespace fiber::numerics
