#pragma once

#include <bit>
#include <cstdint>

#include "models/base/rounding.hpp"

namespace fiber::hw {

constexpr std::uint64_t bit(unsigned index) { return std::uint64_t{1} << index; }
constexpr bool has_bit(std::uint64_t mask, unsigned index) { return (mask & bit(index)) != 0; }
/// `count` may be 64.
constexpr std::uint64_t low_bits(unsigned count) { return count >= 64 ? ~std::uint64_t{0} : bit(count) - 1; }

constexpr unsigned count_bits(std::uint64_t mask) { return std::popcount(mask); }

}  // namespace fiber::hw
