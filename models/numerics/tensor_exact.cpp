// The tensor core's products that align and truncate nothing: of integers, and of f64.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "models/numerics/scalar.hpp"
#include "models/numerics/tensor.hpp"

namespace fiber::numerics {
namespace {

constexpr std::size_t kColumns = 8;
constexpr std::size_t kQuad = 4;
constexpr std::size_t kBytesInChunk = kChunkBits / 8;

/// A row of A or a column of B. Its loops take 16 elements at a time, for the vectoriser.
using Integers = std::array<std::int16_t, std::size_t{kMaxChunks} * kChunkBits>;

/// From every `stride`th register. A sum of integers has no order, so any will do that A and B share.
void unpack(const Lanes* registers, std::size_t stride, std::size_t row, const IntegerMmaShape& shape,
            bool is_signed, Integers& out) {
  const int mask = (1 << shape.bits) - 1;
  const int sign = is_signed ? 1 << (shape.bits - 1) : 0;
  std::int16_t* next = out.data();
  for (std::size_t chunk = 0; chunk < shape.chunks; ++chunk) {
    std::array<std::uint8_t, kBytesInChunk> bytes;
    std::memcpy(bytes.data(), &registers[chunk * stride][row * kQuad], bytes.size());
    for (unsigned bit = 0; bit < 8; bit += shape.bits, next += bytes.size()) {
      for (std::size_t i = 0; i < bytes.size(); ++i) {
        next[i] = static_cast<std::int16_t>(((bytes[i] >> bit & mask) ^ sign) - sign);
      }
    }
  }
}

std::int32_t dot_product(const IntegerMmaShape& shape, const Integers& a, const Integers& b) {
  const std::size_t k = std::size_t{shape.chunks} * (kChunkBits >> std::countr_zero(shape.bits));
  std::int32_t sum = 0;
  for (std::size_t at = 0; at < k; at += kBytesInChunk) {
    if (shape.exclusive_or) {
      for (std::size_t i = 0; i < kBytesInChunk; ++i) sum += a[at + i] ^ b[at + i];
    } else {
      for (std::size_t i = 0; i < kBytesInChunk; ++i) sum += a[at + i] * b[at + i];
    }
  }
  return sum;
}

std::uint32_t accumulate(std::uint32_t c, std::int32_t products, bool saturates) {
  using Limits = std::numeric_limits<std::int32_t>;
  const std::int64_t sum = std::int64_t{static_cast<std::int32_t>(c)} + products;
  return static_cast<std::uint32_t>(saturates ? std::clamp<std::int64_t>(sum, Limits::min(), Limits::max())
                                              : sum);
}

Bits f64_at(std::span<const Lanes> registers, std::size_t pair, std::size_t lane) {
  return Bits{registers[2 * pair + 1][lane]} << 32 | registers[2 * pair][lane];
}

Bits fused(Bits a, Bits b, Bits c, Rounding rounding) {
  if (rounding == Rounding::kNearestEven) {
    const double host =
        std::fma(std::bit_cast<double>(a), std::bit_cast<double>(b), std::bit_cast<double>(c));
    if (!std::isnan(host)) return std::bit_cast<Bits>(host);
  }
  return fma(kF64, a, b, c, rounding);
}

}  // namespace

void scalar_integer_mma(const IntegerMmaShape& shape, const MmaOperands& operands) {
  const std::size_t halves = shape.rows / 8;
  std::array<Integers, 16> a;
  for (std::size_t row = 0; row < shape.rows; ++row) {
    unpack(&operands.a[row / 8], halves, row % 8, shape, shape.a_is_signed, a[row]);
  }
  for (std::size_t tile = 0; tile * shape.chunks < operands.b.size(); ++tile) {
    for (std::size_t column = 0; column < kColumns; ++column) {
      Integers b;
      unpack(&operands.b[tile * shape.chunks], 1, column, shape, shape.b_is_signed, b);
      for (std::size_t row = 0; row < shape.rows; ++row) {
        Lanes& sums = operands.accumulators[2 * (tile * halves + row / 8) + column % 2];
        std::uint32_t& sum = sums[row % 8 * kQuad + column / 2];
        sum = accumulate(sum, dot_product(shape, a[row], b), shape.saturates);
      }
    }
  }
}

void f64_mma(Rounding rounding, const MmaOperands& operands) {
  const std::size_t halves = operands.a.size() / operands.b.size();
  const std::size_t depth = operands.b.size() / 2 * kQuad;
  for (std::size_t pair = 0; pair < 2 * halves; ++pair) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::size_t row = lane / kQuad;
      const std::size_t column = lane % kQuad * 2 + pair % 2;
      Bits sum = f64_at(operands.accumulators, pair, lane);
      for (std::size_t k = 0; k < depth; ++k) {
        sum = fused(f64_at(operands.a, k / kQuad * halves + pair / 2, row * kQuad + k % kQuad),
                    f64_at(operands.b, k / kQuad, column * kQuad + k % kQuad), sum, rounding);
      }
      operands.accumulators[2 * pair][lane] = static_cast<std::uint32_t>(sum);
      operands.accumulators[2 * pair + 1][lane] = static_cast<std::uint32_t>(sum >> 32);
    }
  }
}

}  // namespace fiber::numerics
