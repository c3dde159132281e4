#include "models/launch/random.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "models/base/lane_loops.hpp"
#include "models/base/split_mix.hpp"
#include "models/numerics/vector.hpp"

namespace fiber::launch {
namespace {

/// The high words of the generator's outputs from number `first` on.
Lanes draws(std::uint64_t seed, std::uint64_t first) {
  return each_lane([=](std::uint64_t lane) { return split_mix_64(seed, first + lane + 1) >> 32; });
}

/// `block_at(first)` gives 32 elements, each in the low bits of its word.
template <class Element, class BlockAt>
std::vector<std::uint8_t> in_blocks_of(std::uint64_t count, BlockAt block_at) {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(count * sizeof(Element));
  for (std::uint64_t first = 0; first < count; first += kLanes) {
    std::array<Element, kLanes> elements;
    std::ranges::copy(block_at(first), elements.begin());
    const auto* start = reinterpret_cast<const std::uint8_t*>(elements.data());
    bytes.insert(bytes.end(), start,
                 start + std::min<std::uint64_t>(kLanes, count - first) * sizeof(Element));
  }
  return bytes;
}

template <class BlockAt>
std::vector<std::uint8_t> in_blocks(const Buffer& buffer, BlockAt block_at) {
  const std::uint64_t count = element_count(buffer.shape);
  switch (buffer.type.bytes) {
    case 1: return in_blocks_of<std::uint8_t>(count, block_at);
    case 2: return in_blocks_of<std::uint16_t>(count, block_at);
    case 4: return in_blocks_of<std::uint32_t>(count, block_at);
    default: return in_blocks_of<std::uint64_t>(count, block_at);
  }
}

}  // namespace

std::vector<std::uint8_t> random_bytes(const Buffer& buffer, const Random<double>& random) {
  const numerics::Format format = buffer.type.format.value_or(numerics::kF32);
  const auto f32_at = [random](std::uint64_t first) {
    Lanes values = draws(random.seed, first);
    for (std::uint32_t& word : values) {
      const double step = static_cast<std::int32_t>(word >> 8);
      word = std::bit_cast<std::uint32_t>(
          static_cast<float>(random.lo + (random.hi - random.lo) * step / 0x1p24));
    }
    return values;
  };
  if (format == numerics::kF64) {
    return in_blocks_of<std::uint64_t>(element_count(buffer.shape), [&](std::uint64_t first) {
      std::array<std::uint64_t, kLanes> wide{};
      std::ranges::transform(f32_at(first), wide.begin(), [](std::uint32_t x) {
        return std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(x)});
      });
      return wide;
    });
  }
  return in_blocks(buffer, [&](std::uint64_t first) {
    Lanes values = f32_at(first);
    if (format != numerics::kF32) numerics::narrow(values, format, values);
    return values;
  });
}

std::vector<std::uint8_t> random_bytes(const Buffer& buffer, const Random<std::int64_t>& random) {
  const auto lo = static_cast<std::uint64_t>(random.lo);
  const std::uint64_t span = static_cast<std::uint64_t>(random.hi) - lo;
  return in_blocks(buffer, [&](std::uint64_t first) {
    std::array<std::uint64_t, kLanes> block{};
    // Most spans are powers of two, and a division takes longer than all the rest.
    std::ranges::transform(draws(random.seed, first), block.begin(), [&](std::uint64_t draw) {
      return lo + (std::has_single_bit(span) ? draw & (span - 1) : draw % span);
    });
    return block;
  });
}

}  // namespace fiber::launch
