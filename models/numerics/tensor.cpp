// mma in host vectors, a lane for each column of D. A product of two inputs is exact in f32; scaled by a
// power of two and truncated to an integer, it is the aligned term. That holds while nothing nears the ends
// of f32's range or of int32's. The rare tile where something does, or that holds an infinity or NaN, goes to
// `scalar_mma`.
#include "models/numerics/tensor.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/numerics/simd_targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/tensor.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "models/numerics/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fiber::numerics::HWY_NAMESPACE {
namespace {

#if FIBER_SIMD_TARGET

constexpr std::size_t kRows = 16;
constexpr std::size_t kColumns = 8;
/// A chunk is the part of k that one register covers: four words of each row.
constexpr std::size_t kChunkWords = 4;

constexpr int kLowestExponent = -100;
constexpr int kHighestExponent = 120;
/// Stand-ins for exponents, chosen so that one range check on a sum of two finds every hard case.
constexpr int kZeroExponent = -1000;
constexpr int kSpecialExponent = 4000;

/// Two chunks of an operand, decoded word by word. A tf32 word has only a high element.
template <std::size_t Rows>
struct alignas(64) Decoded {
  static constexpr std::size_t kSize = 2 * Rows * kChunkWords;
  std::array<float, kSize> low;
  std::array<float, kSize> high;
  std::array<std::uint32_t, kSize> exponents;  ///< Two int16 each
};

/// Row-major.
struct alignas(64) Accumulators : std::array<float, kRows * kColumns> {};

/// Of the two 16-bit elements in each word.
template <Format Element>
HWY_INLINE Pairs exponents_of(Words words) {
  const Pairs size = hn::BitCast(kPairs, words) & hn::Set(kPairs, Element.nan());
  const Pairs field = hn::ShiftRight<Element.fraction_bits>(size);
  const Pairs exponent = hn::Max(field, hn::Set(kPairs, 1)) - hn::Set(kPairs, Element.bias());
  const Pairs finite = hn::IfThenElse(size == hn::Zero(kPairs), hn::Set(kPairs, kZeroExponent), exponent);
  return hn::IfThenElse(size > hn::Set(kPairs, Element.max_finite()), hn::Set(kPairs, kSpecialExponent),
                        finite);
}

/// Of f32 values that hold numbers of format `Element`. Infinity and NaN give 128. A subnormal of f32 itself
/// gives -127, which does no harm: if it is the largest term, the tile is a hard one.
template <Format Element>
HWY_INLINE Ints exponent_of(Floats x) {
  const Ints size = hn::BitCast(kInts, hn::Abs(x));
  const Ints exponent = hn::ShiftRight<kF32.fraction_bits>(size) - hn::Set(kInts, kF32.bias());
  const Ints floored = Element == kF32 ? exponent : hn::Max(exponent, hn::Set(kInts, Element.min_exponent()));
  return hn::IfThenElse(size == hn::Zero(kInts), hn::Set(kInts, 2 * kZeroExponent), floored);
}

template <Format Input, std::size_t Rows>
HWY_INLINE void decode(Words words, Decoded<Rows>& out, std::size_t at) {
  if constexpr (Input == kTf32) {
    const Floats value = floats(words & splat(kTf32.sign() | kTf32.nan()));
    const Words exponent =
        hn::IfThenElse(hn::RebindMask(kWords, hn::IsFinite(value)),
                       hn::BitCast(kWords, exponent_of<kTf32>(value)), splat(kSpecialExponent));
    hn::Store(value, kFloats, &out.high[at]);
    hn::Store(hn::ShiftLeft<16>(exponent) | (exponent & splat(0xffff)), kWords, &out.exponents[at]);
  } else {
    hn::Store(Input == kF16 ? low_f16(words) : floats(hn::ShiftLeft<16>(words)), kFloats, &out.low[at]);
    hn::Store(Input == kF16 ? high_f16(words) : floats(words & splat(0xffff0000)), kFloats, &out.high[at]);
    hn::Store(hn::BitCast(kWords, exponents_of<Input>(words)), kWords, &out.exponents[at]);
  }
}

/// A stays in the registers' order: chunk, row, word. B is transposed to chunk, word, column.
template <Format Input>
HWY_INLINE void decode_chunk(const MmaOperands& operands, std::size_t chunk, Decoded<kRows>& a,
                             Decoded<kColumns>& b) {
  for (std::size_t r = 2 * chunk; r < 2 * chunk + 2; ++r) {
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      decode<Input>(hn::Load(kWords, &(*operands.a[r])[i]), a, r * kLanes + i);
    }
  }
  for (std::size_t column = 0; column < kColumns; column += kWidth) {
    Words first;
    Words second;
    Words third;
    Words fourth;
    hn::LoadInterleaved4(kWords, &(*operands.b[chunk])[column * kChunkWords], first, second, third, fourth);
    const std::size_t at = chunk * kLanes + column;
    decode<Input>(first, b, at);
    decode<Input>(second, b, at + kColumns);
    decode<Input>(third, b, at + 2 * kColumns);
    decode<Input>(fourth, b, at + 3 * kColumns);
  }
}

template <Format Output>
HWY_INLINE void load_accumulators(const MmaOperands& operands, Accumulators& out) {
  for (std::size_t half = 0; half < 2; ++half) {
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      float* to = &out[2 * (half * kLanes + i)];
      if constexpr (Output == kF16) {
        const Words words = hn::Load(kWords, &(*operands.c[half])[i]);
        hn::StoreInterleaved2(low_f16(words), high_f16(words), kFloats, to);
      } else {
        hn::StoreInterleaved2(floats(hn::Load(kWords, &(*operands.c[2 * half])[i])),
                              floats(hn::Load(kWords, &(*operands.c[2 * half + 1])[i])), kFloats, to);
      }
    }
  }
}

template <Format Output>
HWY_INLINE void store_accumulators(const Accumulators& in, const MmaOperands& operands) {
  for (std::size_t half = 0; half < 2; ++half) {
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      Floats even;
      Floats odd;
      hn::LoadInterleaved2(kFloats, &in[2 * (half * kLanes + i)], even, odd);
      if constexpr (Output == kF16) {
        hn::Store(to_f16x2(odd, even), kWords, &(*operands.d[half])[i]);
      } else {
        hn::Store(bits(even), kWords, &(*operands.d[2 * half])[i]);
        hn::Store(bits(odd), kWords, &(*operands.d[2 * half + 1])[i]);
      }
    }
  }
}

HWY_INLINE Ints truncated(Floats x) {
#if HWY_TARGET == HWY_AVX2
  // ConvertTo also saturates, which no term needs and which would double the inner loop.
  return Ints{_mm256_cvttps_epi32(x.raw)};
#else
  return hn::ConvertTo(kInts, x);
#endif
}

HWY_INLINE Floats power_of_two(Ints exponent) {
  return hn::BitCast(kFloats, hn::ShiftLeft<kF32.fraction_bits>(exponent + hn::Set(kInts, kF32.bias())));
}

/// total * unit, in the accumulator's precision.
template <Format Output>
HWY_INLINE Floats rounded(Ints total, Floats unit) {
  // With the first bit below the 24 of f32 cleared, converting to nearest truncates.
  const Words size = hn::BitCast(kWords, hn::Abs(total));
  Floats value = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::AndNot(hn::ShiftRight<24>(size), size)));
  if constexpr (Output == kF16) {
    const auto exact = hn::BitCast(kWords, truncated(value)) == size;
    value = floats(bits(value) | hn::IfThenZeroElse(exact, splat(1)));
  }
  value = hn::CopySignToAbs(value, hn::BitCast(kFloats, total)) * unit;
  // Adding +0 turns -0 into +0.
  return Output == kF16 ? low_f16(to_f16(value)) + hn::Zero(kFloats) : value;
}

/// One step over `Chunks` chunks from `first`. Returns false if the tile needs the scalar code.
template <Format Input, Format Output, std::size_t Chunks>
HWY_INLINE bool step(int fraction_bits, std::size_t first, const Decoded<kRows>& a,
                     const Decoded<kColumns>& b, Accumulators& accumulators) {
  constexpr std::size_t kWordsInStep = Chunks * kChunkWords;
  const auto a_index = [first](std::size_t at, std::size_t w) {
    return ((first + w / kChunkWords) * kRows + at / kColumns) * kChunkWords + w % kChunkWords;
  };
  const auto b_index = [first](std::size_t at, std::size_t w) {
    return (first * kChunkWords + w) * kColumns + at % kColumns;
  };

  // Two passes: one would be a chain too long for the host to overlap with the next row's.
  alignas(64) std::array<std::int32_t, kRows * kColumns> shifts;
  Ints hard = hn::Zero(kInts);
  for (std::size_t at = 0; at < accumulators.size(); at += kWidth) {
    Pairs pairs = hn::Set(kPairs, 2 * kZeroExponent);
#pragma GCC unroll 8
    for (std::size_t w = 0; w < kWordsInStep; ++w) {
      pairs = hn::Max(pairs, hn::BitCast(kPairs, splat(a.exponents[a_index(at, w)])) +
                                 hn::BitCast(kPairs, hn::Load(kWords, &b.exponents[b_index(at, w)])));
    }
    pairs = hn::Max(pairs, hn::BitCast(kPairs, hn::ShiftLeft<16>(hn::BitCast(kWords, pairs))));
    const Ints largest = hn::Max(hn::ShiftRight<16>(hn::BitCast(kInts, pairs)),
                                 exponent_of<Output>(hn::Load(kFloats, &accumulators[at])));
    const Ints usable = hn::IfThenZeroElse(largest < hn::Set(kInts, kZeroExponent / 2), largest);
    hard = hard | (usable - hn::Set(kInts, kLowestExponent)) | (hn::Set(kInts, kHighestExponent) - usable);
    hn::Store(hn::Set(kInts, fraction_bits) - usable, kInts, &shifts[at]);
  }

  for (std::size_t at = 0; at < accumulators.size(); at += kWidth) {
    const Ints shift = hn::Load(kInts, &shifts[at]);
    const Floats scale = power_of_two(shift);
    Ints products = hn::Zero(kInts);
#pragma GCC unroll 8
    for (std::size_t w = 0; w < kWordsInStep; ++w) {
      const std::size_t i = a_index(at, w);
      const std::size_t j = b_index(at, w);
      products += truncated(hn::Set(kFloats, a.high[i]) * hn::Load(kFloats, &b.high[j]) * scale);
      if constexpr (Input != kTf32) {
        products += truncated(hn::Set(kFloats, a.low[i]) * hn::Load(kFloats, &b.low[j]) * scale);
      }
    }
    const Ints addend = truncated(hn::Load(kFloats, &accumulators[at]) * scale);
    const Ints total = products + addend;
    if constexpr (Chunks == 2) {
      // Sixteen products fit in an int32; the accumulator may then overflow it, or make its lowest value.
      hard = hard | ((products ^ total) & (addend ^ total)) | hn::Abs(total);
    }
    hn::Store(rounded<Output>(total, power_of_two(hn::Neg(shift))), kFloats, &accumulators[at]);
  }
  return hn::AllFalse(kInts, hard < hn::Zero(kInts));
}

template <Format Input, Format Output>
bool try_mma(TensorArithmetic arithmetic, std::size_t chunks, const MmaOperands& operands) {
  Decoded<kRows> a;
  Decoded<kColumns> b;
  Accumulators accumulators;
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) decode_chunk<Input>(operands, chunk, a, b);
  load_accumulators<Output>(operands, accumulators);
  if (chunks == 2 && arithmetic.step_bytes == 32) {
    if (!step<Input, Output, 2>(arithmetic.fraction_bits, 0, a, b, accumulators)) return false;
  } else {
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      if (!step<Input, Output, 1>(arithmetic.fraction_bits, chunk, a, b, accumulators)) return false;
    }
  }
  store_accumulators<Output>(accumulators, operands);
  return true;
}

bool try_vector_mma(TensorArithmetic arithmetic, const MmaShape& shape, const MmaOperands& operands) {
  const std::size_t chunks = shape.b_registers();
  if (shape.input == kTf32) return try_mma<kTf32, kF32>(arithmetic, chunks, operands);
  if (shape.input == kBf16) return try_mma<kBf16, kF32>(arithmetic, chunks, operands);
  if (shape.accumulator == kF16) return try_mma<kF16, kF16>(arithmetic, chunks, operands);
  return try_mma<kF16, kF32>(arithmetic, chunks, operands);
}

#else

bool try_vector_mma(TensorArithmetic /*arithmetic*/, const MmaShape& /*shape*/,
                    const MmaOperands& /*operands*/) {
  return false;
}

#endif

}  // namespace
}  // namespace fiber::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fiber::numerics {

HWY_EXPORT(try_vector_mma);

void mma(TensorArithmetic arithmetic, const MmaShape& shape, const MmaOperands& operands) {
  if (!HWY_DYNAMIC_DISPATCH(try_vector_mma)(arithmetic, shape, operands))
    scalar_mma(arithmetic, shape, operands);
}

}  // namespace fiber::numerics
#endif
