// The layouts are those of the PTX manual's "Shared Memory Matrix Layout", under wgmma.
#include "models/exec/ops/shared_matrix.hpp"

#include <fmt/core.h>

#include <cstddef>
#include <cstring>

namespace fiber::exec {
namespace {

constexpr std::uint32_t kAddressMask = 0x3ffff;
constexpr unsigned kLineBytes = 128;

/// A descriptor's addresses and offsets are 14 bits, in units of 16 bytes.
std::uint32_t bytes_at(std::uint64_t descriptor, unsigned bit) {
  return static_cast<std::uint32_t>(descriptor >> bit) * kMatrixRowBytes & kAddressMask;
}

}  // namespace

SharedMatrix::SharedMatrix(char name, std::uint64_t descriptor, bool transposed)
    : name_(name),
      descriptor_(descriptor),
      transposed_(transposed),
      start_(bytes_at(descriptor, 0)),
      leading_offset_(bytes_at(descriptor, 16)),
      stride_offset_(bytes_at(descriptor, 32)),
      base_offset_(descriptor >> 49 & 7),
      // Modes 1, 2 and 3 are 128, 64 and 32 bytes wide.
      swizzle_bits_((4 - (descriptor >> 62)) % 4) {}

std::uint32_t SharedMatrix::offset_of(unsigned group, unsigned chunk) const {
  const bool rows_run_along_groups = transposed_ && swizzle_bits_ != 0;
  const unsigned along = rows_run_along_groups ? group : chunk;
  const unsigned across = rows_run_along_groups ? chunk : group;
  const unsigned beside = along & ((1U << swizzle_bits_) - 1);
  return beside * kMatrixRowBytes + (along >> swizzle_bits_) * leading_offset_ + across * stride_offset_;
}

std::array<std::uint32_t, kMatrixRows> SharedMatrix::rows(unsigned group, unsigned chunk) const {
  const std::uint32_t pitch = kMatrixRowBytes << swizzle_bits_;
  const std::uint32_t swizzle_mask = (1U << swizzle_bits_) - 1;
  std::uint32_t plain = start_ + offset_of(group, chunk);
  std::array<std::uint32_t, kMatrixRows> addresses{};
  for (std::uint32_t& address : addresses) {
    const std::uint32_t swizzle = (plain / kLineBytes - base_offset_) & swizzle_mask;
    address = (plain ^ swizzle * kMatrixRowBytes) & kAddressMask;
    plain += pitch;
  }
  return addresses;
}

void SharedMatrix::read(const Context& context, unsigned group, unsigned chunk, Lanes& fragment) const {
  const std::span<const std::uint8_t> shared = context.cta.shared;
  const auto addresses = rows(group, chunk);
  for (std::size_t row = 0; row < kMatrixRows; ++row) {
    if (addresses[row] + kMatrixRowBytes > shared.size()) fault_beyond(context, addresses[row]);
    std::memcpy(&fragment[4 * row], &shared[addresses[row]], kMatrixRowBytes);
  }
  if (transposed_) fragment = transpose(fragment);
}

void SharedMatrix::fault_beyond(const Context& context, std::uint32_t address) const {
  context.fault(fmt::format(
      "matrix {} reaches shared address {:#x}, which is out of bounds: shared memory ends at {:#x}\n"
      "  its descriptor {:#018x} gives start {:#x}, leading offset {:#x} and stride offset {:#x}",
      name_, address, context.cta.shared.size(), descriptor_, start_, leading_offset_, stride_offset_));
}

}  // namespace fiber::exec
