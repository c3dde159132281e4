#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "models/numerics/exact.hpp"
#include "models/numerics/scalar.hpp"
#include "models/numerics/tensor.hpp"

namespace fiber::numerics {
namespace {

constexpr unsigned kRows = 16;
constexpr unsigned kColumns = 8;
constexpr unsigned kMaxK = 16;
/// Terms are aligned as if one of them had at least this exponent.
constexpr int kLowestAlignment = -133;

using Factors = std::array<Bits, kMaxK>;

/// Element `index` of the 16 bytes that a register holds for each of eight rows.
Bits element(const Lanes& lanes, Format format, unsigned row, unsigned index) {
  const unsigned bit = index * format.width();
  return (lanes[row % 8 * 4 + bit / 32] >> bit % 32) & (format.sign() | format.nan());
}

/// Infinities and NaNs add as in IEEE 754. Zero if there are none.
Bits special_sum(const MmaShape& shape, std::span<const Bits> a, std::span<const Bits> b, Bits c) {
  const Format out = shape.accumulator;
  Bits total = is_finite(out, c) ? 0 : add(out, c, 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (is_finite(shape.input, a[i]) && is_finite(shape.input, b[i])) continue;
    total = add(out, total, convert(out, shape.input, mul(shape.input, a[i], b[i])));
  }
  return total;
}

Bits step(TensorArithmetic arithmetic, const MmaShape& shape, std::span<const Bits> a,
          std::span<const Bits> b, Bits c) {
  if (const Bits special = special_sum(shape, a, b, c); special != 0) return special;

  const auto each_term = [&](auto visit) {
    visit(unpack(shape.accumulator, c), shape.accumulator.fraction_bits);
    for (std::size_t i = 0; i < a.size(); ++i) {
      visit(product(unpack(shape.input, a[i]), unpack(shape.input, b[i])), 2 * shape.input.fraction_bits);
    }
  };
  int largest = kLowestAlignment;
  each_term([&](const Exact& term, int fraction_bits) {
    if (term.significand != 0) largest = std::max(largest, term.scale + fraction_bits);
  });
  const int scale = largest - arithmetic.fraction_bits;
  std::int64_t total = 0;
  each_term([&](const Exact& term, int /*fraction_bits*/) {
    const auto size = static_cast<std::int64_t>(in_units(term, scale, Rounding::kTowardZero));
    total += term.negative ? -size : size;
  });

  const Exact sum{total < 0, static_cast<Wide>(std::abs(total)), scale};
  const Format out = shape.accumulator;
  // Though f32 results are truncated, they overflow to infinity.
  const bool overflows = total != 0 && scale + bit_width(sum.significand) - 1 > out.bias();
  const Bits result =
      round(out, sum, out == kF16 || overflows ? Rounding::kNearestEven : Rounding::kTowardZero);
  return is_zero(out, result) ? 0 : result;
}

Bits dot_product(TensorArithmetic arithmetic, const MmaShape& shape, const Factors& a, const Factors& b,
                 Bits c) {
  const unsigned count = std::min(shape.k, arithmetic.step_bytes * 8 / shape.input.width());
  for (unsigned k = 0; k < shape.k; k += count) {
    c = step(arithmetic, shape, std::span(a).subspan(k, count), std::span(b).subspan(k, count), c);
  }
  return c;
}

}  // namespace

void scalar_mma(TensorArithmetic arithmetic, const MmaShape& shape, const MmaOperands& operands) {
  const unsigned per_register = 128 / shape.input.width();
  std::array<Factors, kRows> a{};
  std::array<Factors, kColumns> b{};
  for (unsigned k = 0; k < shape.k; ++k) {
    for (unsigned row = 0; row < kRows; ++row) {
      a[row][k] = element(*operands.a[k / per_register * 2 + row / 8], shape.input, row, k % per_register);
    }
    for (unsigned column = 0; column < kColumns; ++column) {
      b[column][k] = element(*operands.b[k / per_register], shape.input, column, k % per_register);
    }
  }

  // A lane holds two neighbouring columns of row r, then the same of row r + 8.
  const unsigned width = shape.accumulator.width();
  const Bits mask = (Bits{1} << width) - 1;
  std::array<Lanes, 4> d{};
  for (unsigned row = 0; row < kRows; ++row) {
    for (unsigned column = 0; column < kColumns; ++column) {
      const unsigned lane = row % 8 * 4 + column / 2;
      const unsigned bit = (row / 8 * 2 + column % 2) * width;
      const Bits c = ((*operands.c[bit / 32])[lane] >> bit % 32) & mask;
      d[bit / 32][lane] |=
          static_cast<std::uint32_t>(dot_product(arithmetic, shape, a[row], b[column], c) << bit % 32);
    }
  }
  for (unsigned i = 0; i < shape.accumulator_registers(); ++i) *operands.d[i] = d[i];
}

}  // namespace fiber::numerics
