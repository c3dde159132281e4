// A buffer's random contents, as docs/launch-files.md defines them.
#pragma once

#include <cstdint>
#include <vector>

#include "models/launch/launch.hpp"

namespace fiber::launch {

std::vector<std::uint8_t> random_bytes(const Buffer& buffer, const Random<double>& random);
std::vector<std::uint8_t> random_bytes(const Buffer& buffer, const Random<std::int64_t>& random);

}  // namespace fiber::launch
