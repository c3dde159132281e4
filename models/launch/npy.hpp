// NumPy's .npy files.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/launch/array.hpp"

namespace fiber::launch {

/// The elements, row-major and little-endian however the file orders them. Throws InputError unless the file
/// has that type and that shape; either shape may also be the other one flattened.
std::vector<std::uint8_t> read_npy(const std::string& path, const DataType& type, const Shape& shape);

void write_npy(const std::string& path, const DataType& type, const Shape& shape,
               std::span<const std::uint8_t> bytes);

}  // namespace fiber::launch
