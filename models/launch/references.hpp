// The launches that a launch takes its expected outputs from.
#pragma once

#include <cstdint>
#include <functional>

#include "models/isa/listing.hpp"
#include "models/launch/launch.hpp"

namespace fiber::launch {

using ListingLoader = std::function<isa::Listing(const Launch&)>;

/// Runs each of `launch.references` once, untimed, and gives their buffers to the expectations that name
/// them. `max_weft_instructions` is 0 for no limit. Throws Error, with the status of the reference's failure.
void run_references(Launch& launch, const ListingLoader& load, std::uint64_t max_weft_instructions = 0);

}  // namespace fiber::launch
