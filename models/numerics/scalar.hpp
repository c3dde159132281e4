// Arithmetic and conversions on one value, in integers only: exact, then rounded once. Subnormals are
// kept, and NaNs come out with the GPU's bits. `vector.hpp` has faster forms of the common cases.
#pragma once

#include <compare>
#include <cstdint>

#include "models/numerics/format.hpp"

namespace fiber::numerics {

/// What becomes of a result below the normal range. kFlush is .FTZ's treatment of results (flush the operands
/// with `flush_subnormal`). It also flushes a product that only the coarser rounding of subnormals would lift
/// to the smallest normal number. No sum is of that kind, so `flush_subnormal` does for the result of `add`.
enum class Underflow : std::uint8_t { kGradual, kFlush };

Bits add(Format format, Bits a, Bits b, Rounding rounding = Rounding::kNearestEven);
Bits mul(Format format, Bits a, Bits b, Rounding rounding = Rounding::kNearestEven,
         Underflow underflow = Underflow::kGradual);
/// a * b + c.
Bits fma(Format format, Bits a, Bits b, Bits c, Rounding rounding = Rounding::kNearestEven,
         Underflow underflow = Underflow::kGradual);
/// a * b * 2^scale, as FMUL's .D8 to .M8 give it.
Bits mul_scaled(Format format, Bits a, Bits b, int scale, Rounding rounding = Rounding::kNearestEven,
                Underflow underflow = Underflow::kGradual);

/// Unordered if either is NaN; the two zeros are equivalent.
std::partial_ordering compare(Format format, Bits a, Bits b);
/// -0 is below +0. One NaN gives the other operand, and two give NaN.
Bits minimum(Format format, Bits a, Bits b);
Bits maximum(Format format, Bits a, Bits b);

/// e4m3 has no infinity and saturates. For the other formats .SATFINITE is `clamp_to_finite` of the result.
Bits convert(Format to, Format from, Bits x, Rounding rounding = Rounding::kNearestEven);
/// The nearest whole number in the direction of `rounding`, in the same format.
Bits round_to_integral(Format format, Bits x, Rounding rounding);

struct IntegerType {
  std::uint8_t width = 32;  ///< 8, 16, 32 or 64
  bool is_signed = true;
};

/// Saturates. The result is extended to 64 bits, with its sign if the type is signed. NaN gives 0, or, if
/// either type is 64 bits wide, only the integer's top bit.
std::uint64_t to_integer(IntegerType to, Format from, Bits x, Rounding rounding);
/// Reads the low `from.width` bits of `x`.
Bits from_integer(Format to, IntegerType from, std::uint64_t x, Rounding rounding = Rounding::kNearestEven);

}  // namespace fiber::numerics
