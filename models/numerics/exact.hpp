// Finite values before rounding. Internal to models/numerics.
#pragma once

#include <algorithm>
#include <bit>

#include "models/numerics/format.hpp"

namespace fiber::numerics {

using Wide = __uint128_t;

/// The value is significand * 2^scale.
struct Exact {
  bool negative = false;
  Wide significand = 0;
  int scale = 0;
};

constexpr int bit_width(Wide x) {
  const auto high = static_cast<std::uint64_t>(x >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(x));
}

constexpr Bits sign_bit(Format format, bool negative) { return negative ? format.sign() : 0; }

/// As the format stores it: subnormals are not normalised.
constexpr Exact unpack(Format format, Bits x) {
  const Bits fields = magnitude(format, x) >> format.padding_bits;
  const Bits biased = std::max(fields >> format.fraction_bits, Bits{1});
  return {.negative = is_negative(format, x),
          .significand = fields - ((biased - 1) << format.fraction_bits),
          .scale = static_cast<int>(biased) - format.bias() - format.fraction_bits};
}

constexpr Exact product(const Exact& a, const Exact& b) {
  return {a.negative != b.negative, a.significand * b.significand, a.scale + b.scale};
}

/// The magnitude in units of 2^scale, rounded. It must fit.
Wide in_units(const Exact& x, int scale, Rounding rounding);

Bits round(Format format, const Exact& x, Rounding rounding);

}  // namespace fiber::numerics
