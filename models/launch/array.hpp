// The types and shapes of buffers, and their elements.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/numerics/format.hpp"

namespace fiber::launch {

struct DataType {
  std::string_view name;   ///< "bf16"
  std::string_view numpy;  ///< in a .npy header, without the byte order: "u2"
  unsigned bytes = 0;
  std::optional<numerics::Format> format;  ///< none for integers

  [[nodiscard]] bool is_signed_integer() const { return name.starts_with('i'); }
};

std::span<const DataType> data_types();

/// Throws std::out_of_range for a name that is not in `data_types`.
const DataType& data_type(std::string_view name);

/// Row-major.
using Shape = std::vector<std::uint64_t>;

/// Saturates rather than overflows.
std::uint64_t element_count(const Shape& shape);

/// "[128, 64]"; also for an element's coordinates.
std::string to_text(const Shape& shape);

Shape coordinates_of(std::uint64_t index, const Shape& shape);

/// Element `index` of `bytes`. A long double holds every type exactly.
long double element(const DataType& type, std::span<const std::uint8_t> bytes, std::uint64_t index);

}  // namespace fiber::launch
