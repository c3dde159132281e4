// Works in double with +, *, / and sqrt alone, which IEEE 754 fixes; the C library's exp2 and sin vary by
// host.
#include "models/numerics/mufu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>

#include "models/numerics/format.hpp"

namespace fiber::numerics {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The first Count of 1/first!, 1/(first + step)!, ...
template <std::size_t Count>
constexpr std::array<double, Count> inverse_factorials(int first, int step) {
  std::array<double, Count> result{};
  double factorial = 1;
  int n = 0;
  for (double& term : result) {
    while (n < first) factorial *= ++n;
    term = 1 / factorial;
    first += step;
  }
  return result;
}

constexpr auto kExpSeries = inverse_factorials<9>(0, 1);
constexpr auto kSinhSeries = inverse_factorials<8>(1, 2);
constexpr std::array kAtanhSeries = {1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11};

template <std::size_t Count>
double polynomial(const std::array<double, Count>& terms, double x) {
  double result = terms.back();
#pragma GCC unroll 8
  for (std::size_t i = Count - 1; i > 0; --i) result = result * x + terms[i - 1];
  return result;
}

/// Adding this to a small number rounds it to a whole one, which then stands in the low bits of the sum.
constexpr double kRounder = 0x1.8p52;

double exp2(double x) {
  x = std::clamp(x, -200.0, 200.0);
  const double shifted = x + kRounder;
  const auto power = std::bit_cast<double>(kF64.one() + (std::bit_cast<Bits>(shifted) << kF64.fraction_bits));
  return power * polynomial(kExpSeries, (x - (shifted - kRounder)) * std::numbers::ln2);
}

double log2(double x) {
  if (x == 0) return -kInfinity;
  if (!(x > 0)) return kNan;
  if (x == kInfinity) return x;
  const int exponent = std::ilogb(x * std::numbers::sqrt2);
  const double near_one = std::ldexp(x, -exponent);
  const double z = (near_one - 1) / (near_one + 1);
  return exponent + 2 * std::numbers::log2e * z * polynomial(kAtanhSeries, z * z);
}

/// For a quarter turn either way.
double small_sine(double turns) {
  const double angle = 2 * std::numbers::pi * turns;
  return angle * polynomial(kSinhSeries, -angle * angle);
}

double sine(double turns) {
  const double part = std::remainder(turns, 1.0);
  return std::copysign(small_sine(std::min(std::abs(part), 0.5 - std::abs(part))), part);
}

double cosine(double turns) { return small_sine(0.25 - std::abs(std::remainder(turns, 1.0))); }

double tanh(double x) {
  const double size = std::abs(x);
  const double decay = exp2(-2 * std::numbers::log2e * size);
  // Near zero, 1 - decay would cancel.
  if (size < 0.5) return x * polynomial(kSinhSeries, x * x) * std::sqrt(decay) * 2 / (1 + decay);
  return std::copysign((1 - decay) / (1 + decay), x);
}

double reciprocal(double x) { return 1 / x; }
double square_root(double x) { return std::sqrt(x); }
double reciprocal_root(double x) { return 1 / std::sqrt(x); }

template <double (*Function)(double), bool Flush = true>
std::uint32_t on_f32(std::uint32_t x) {
  const auto flushed = [](Bits bits) {
    return static_cast<std::uint32_t>(Flush ? flush_subnormal(kF32, bits) : bits);
  };
  const auto result = static_cast<float>(Function(std::bit_cast<float>(flushed(x))));
  return flushed(std::isnan(result) ? kF32.nan() : std::bit_cast<std::uint32_t>(result));
}

template <double (*Function)(double)>
std::uint32_t on_high_word(std::uint32_t x) {
  const double result = Function(std::bit_cast<double>(flush_subnormal(kF64, Bits{x} << 32)));
  const Bits bits = std::isnan(result) ? kF64.nan() : flush_subnormal(kF64, std::bit_cast<Bits>(result));
  return static_cast<std::uint32_t>(bits >> 32);
}

/// In the order of `Mufu`.
constexpr std::array kFunctions = {on_f32<exp2>,
                                   on_f32<log2>,
                                   on_f32<reciprocal>,
                                   on_f32<reciprocal_root>,
                                   on_f32<square_root>,
                                   on_f32<sine>,
                                   on_f32<cosine>,
                                   on_f32<tanh, false>,
                                   on_high_word<reciprocal>,
                                   on_high_word<reciprocal_root>};

}  // namespace

std::uint32_t mufu(Mufu function, std::uint32_t x) {
  return kFunctions[static_cast<std::size_t>(function)](x);
}

void mufu(Mufu function, Lanes& result, const Lanes& x) {
  std::transform(x.begin(), x.end(), result.begin(), kFunctions[static_cast<std::size_t>(function)]);
}

}  // namespace fiber::numerics
