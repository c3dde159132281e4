#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace fiber {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kSubpartitions = 4;
inline constexpr unsigned kRegistersPerSubpartition = 512;
inline constexpr unsigned kVectorRegisters = kSubpartitions * kRegistersPerSubpartition;
inline constexpr unsigned kBanksPerSubpartition = 2;
inline constexpr unsigned kMaxWeftsPerSubpartition = 64;

using Cycle = std::uint64_t;
inline constexpr Cycle kNever = ~Cycle{0};

/// Bit i stands for lane i.
using LaneMask = std::uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// One vector register.
struct alignas(64) Lanes : std::array<std::uint32_t, kLanes> {};

/// Calls `visit(i)` for each set bit i, lowest first.
template <class Mask, class Visit>
void for_each_bit(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

}  // namespace fiber
