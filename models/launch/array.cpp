#include "models/launch/array.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "models/base/text.hpp"
#include "models/numerics/scalar.hpp"

namespace fiber::launch {
namespace {

static_assert(std::endian::native == std::endian::little, "buffers are copied to the device as they are");

// NumPy has no bf16 or fp8, so its files hold their bits as integers.
constexpr std::array<DataType, 14> kTypes{{
    {"f16", "f2", 2, numerics::kF16},
    {"bf16", "u2", 2, numerics::kBf16},
    {"f32", "f4", 4, numerics::kF32},
    {"f64", "f8", 8, numerics::kF64},
    {"e4m3", "u1", 1, numerics::kE4m3},
    {"e5m2", "u1", 1, numerics::kE5m2},
    {"i8", "i1", 1},
    {"u8", "u1", 1},
    {"i16", "i2", 2},
    {"u16", "u2", 2},
    {"i32", "i4", 4},
    {"u32", "u4", 4},
    {"i64", "i8", 8},
    {"u64", "u8", 8},
}};

}  // namespace

std::span<const DataType> data_types() { return kTypes; }

const DataType& data_type(std::string_view name) {
  for (const DataType& type : kTypes) {
    if (type.name == name) return type;
  }
  throw std::out_of_range("no data type " + quote(name));
}

std::uint64_t element_count(const Shape& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return UINT64_MAX;
  }
  return count;
}

std::string to_text(const Shape& shape) {
  std::vector<std::string> extents;
  for (const std::uint64_t extent : shape) extents.push_back(std::to_string(extent));
  return "[" + join(extents, ", ") + "]";
}

Shape coordinates_of(std::uint64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    coordinates[axis] = index % shape[axis];
  return coordinates;
}

long double element(const DataType& type, std::span<const std::uint8_t> bytes, std::uint64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
  if (type.format == numerics::kF32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type.format) return std::bit_cast<double>(numerics::convert(numerics::kF64, *type.format, bits));
  if (!type.is_signed_integer()) return bits;
  const unsigned unused = 64 - 8 * type.bytes;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

}  // namespace fiber::launch
