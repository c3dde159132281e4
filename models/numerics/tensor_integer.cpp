// integer_mma in host vectors, whose lanes are those of the accumulator's registers.
#include <array>
#include <cstddef>
#include <span>

#include "models/numerics/simd.hpp"
#include "models/numerics/tensor.hpp"

HWY_BEFORE_NAMESPACE();
namespace fiber::numerics {

#if FIBER_SIMD
namespace {

/// A plane has two elements of each word of a register, as int16. Inputs of 4 bits make the most.
using Planes = std::array<Lanes, std::size_t{4} * kMaxChunks>;

/// Returns the end of what it has filled.
Lanes* unpack(const Lanes& words, int bits, bool is_signed, Lanes* plane) {
  const Pairs mask = hn::Set(kPairs, static_cast<std::int16_t>(is_signed ? -1 : (1 << bits) - 1));
  for (int above = 0; above < 16; above += bits, ++plane) {
    for (std::size_t at = 0; at < kLanes; at += kWidth) {
      const Pairs at_top = hn::ShiftLeftSame(hn::BitCast(kPairs, hn::Load(kWords, &words[at])), above);
      hn::Store(hn::BitCast(kWords, hn::ShiftRightSame(at_top, 16 - bits) & mask), kWords, &(*plane)[at]);
    }
  }
  return plane;
}

HWY_INLINE Ints dot_pairs(Words a, Words b) {
  Ints rest = hn::Zero(kInts);
  const Ints sums =
      hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kPairs, a), hn::BitCast(kPairs, b), rest, rest);
  return hn::RearrangeToOddPlusEven(sums, rest);
}

/// Of each row with every other column, from the one at `b`.
HWY_INLINE Words dot_quads(Words a, const std::uint32_t* b) {
  const auto columns = [b](std::size_t word) { return hn::LoadDup128(kWords, b + word * kColumns); };
  return hn::BitCast(
      kWords, dot_pairs(hn::Broadcast<0>(a), columns(0)) + dot_pairs(hn::Broadcast<1>(a), columns(1)) +
                  dot_pairs(hn::Broadcast<2>(a), columns(2)) + dot_pairs(hn::Broadcast<3>(a), columns(3)));
}

/// Eight rows. `sums` are the even columns and then the odd.
void accumulate(const Planes& a, const Planes& b, std::size_t planes, Lanes* sums) {
  for (std::size_t at = 0; at < kLanes; at += kWidth) {
    Words even = hn::Load(kWords, &sums[0][at]);
    Words odd = hn::Load(kWords, &sums[1][at]);
    for (std::size_t p = 0; p < planes; ++p) {
      const Words rows = hn::Load(kWords, &a[p][at]);
      even += dot_quads(rows, b[p].data());
      odd += dot_quads(rows, &b[p][kQuad]);
    }
    hn::Store(even, kWords, &sums[0][at]);
    hn::Store(odd, kWords, &sums[1][at]);
  }
}

}  // namespace

void integer_mma(const IntegerMmaShape& shape, const MmaOperands& operands) {
  if (shape.bits == 1 || shape.saturates) return scalar_integer_mma(shape, operands);
  const auto bits = static_cast<int>(shape.bits);
  const std::size_t halves = shape.rows / 8;
  std::array<Planes, 2> a;
  for (std::size_t half = 0; half < halves; ++half) {
    Lanes* end = a[half].data();
    for (std::size_t chunk = 0; chunk < shape.chunks; ++chunk)
      end = unpack(operands.a[chunk * halves + half], bits, shape.a_is_signed, end);
  }
  for (std::size_t tile = 0; tile * shape.chunks < operands.b.size(); ++tile) {
    Planes b;
    Lanes* end = b.data();
    for (const Lanes& chunk : operands.b.subspan(tile * shape.chunks, shape.chunks)) {
      Lanes ordered;
      order_by_word(chunk, ordered);
      end = unpack(ordered, bits, shape.b_is_signed, end);
    }
    for (std::size_t half = 0; half < halves; ++half)
      accumulate(a[half], b, end - b.data(), &operands.accumulators[2 * (tile * halves + half)]);
  }
}

#else

void integer_mma(const IntegerMmaShape& shape, const MmaOperands& operands) {
  scalar_integer_mma(shape, operands);
}

#endif

}  // namespace fiber::numerics
HWY_AFTER_NAMESPACE();
