// The tensor core's arithmetic (docs/numerics.md), and mma.sync on register fragments.
#pragma once

#include <array>
#include <cstdint>

#include "models/base/lanes.hpp"
#include "models/numerics/format.hpp"

namespace fiber::numerics {

/// How a tensor core adds. A step aligns the accumulator and its exact products to the largest exponent
/// among them, truncates each, adds them exactly, and truncates the sum (f16: rounds it to nearest even).
struct TensorArithmetic {
  /// Fraction bits that a term keeps after alignment; at most 25.
  std::uint8_t fraction_bits = 0;
  /// How much of a row of A one step takes, 16 or 32: 16 bytes are eight f16 or four tf32.
  std::uint8_t step_bytes = 0;
};

inline constexpr TensorArithmetic kA100Tensor{.fraction_bits = 24, .step_bytes = 16};
inline constexpr TensorArithmetic kH100Tensor{.fraction_bits = 25, .step_bytes = 32};

/// An m16n8 mma.sync. The counts are of registers in a lane.
struct MmaShape {
  Format input = kF16;        ///< kF16, kBf16 or kTf32
  Format accumulator = kF32;  ///< kF32, or kF16 with f16 inputs
  unsigned k = 16;            ///< 16 or 8; tf32: 8 or 4

  [[nodiscard]] constexpr unsigned b_registers() const { return k * input.width() / 128; }
  [[nodiscard]] constexpr unsigned a_registers() const { return 2 * b_registers(); }
  [[nodiscard]] constexpr unsigned accumulator_registers() const { return accumulator.width() / 8; }
};

/// Each fragment's registers in ascending order. Entries beyond the shape's counts are not used.
struct MmaOperands {
  std::array<const Lanes*, 4> a{};
  std::array<const Lanes*, 2> b{};
  std::array<const Lanes*, 4> c{};
  std::array<Lanes*, 4> d{};
};

/// D = A * B + C for one warp. D may overlap any source. A register of A or B is eight rows (of B: columns)
/// of 16 bytes, which is also how wgmma finds them in shared memory, so a wgmma is a loop over this.
void mma(TensorArithmetic arithmetic, const MmaShape& shape, const MmaOperands& operands);

/// The definition: one output at a time, in integers. `mma` turns to it for what its vector code leaves out.
void scalar_mma(TensorArithmetic arithmetic, const MmaShape& shape, const MmaOperands& operands);

}  // namespace fiber::numerics
