// What a launch file gives a parameter or a variable: a number, an address, or a struct of those.
#pragma once

#include <cstdint>
#include <vector>

#include "models/base/error.hpp"

namespace fiber::launch {

struct Field {
  enum class Kind : std::uint8_t { kInteger, kUnsigned, kReal, kAddress, kTensorMap, kContents };

  Kind kind = Kind::kUnsigned;
  std::uint64_t offset = 0;  ///< in its value
  std::uint64_t bytes = 0;
  std::size_t index = 0;   ///< of the buffer, the tensor map, or a number's type in `data_types`
  std::uint64_t bits = 0;  ///< of a number, or an address's offset into its buffer
};

/// Laid out as C does. The bytes between the fields are zero.
struct Value {
  std::vector<Field> fields;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  bool is_aggregate = false;  ///< a struct or an array
  Place place;
};

}  // namespace fiber::launch
