// From a launch file to a grid that can run.
#pragma once

#include <cstdint>
#include <vector>

#include "models/exec/grid.hpp"
#include "models/isa/listing.hpp"
#include "models/launch/launch.hpp"

namespace fiber::launch {

std::vector<std::uint8_t> initial_contents(const Buffer& buffer);

/// Picks the launch's kernel from `listing`, checks the arguments against it, decodes it, and maps the
/// buffers in their order. Throws InputError.
exec::Grid build_grid(const Launch& launch, const isa::Listing& listing);

}  // namespace fiber::launch
