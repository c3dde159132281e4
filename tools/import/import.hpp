// From a cubin to a listing.
#pragma once

#include <string>

#include "models/isa/listing.hpp"

namespace fiber::import {

/// Needs nvdisasm. Line numbers are those of `isa::to_text` of the result; source lines are there if the
/// cubin was built with -lineinfo. Throws InputError and MissingProgram.
isa::Listing import_cubin(const std::string& path);

/// A cubin or a `.fasm` listing, whichever the file holds.
isa::Listing load_listing(const std::string& path);

}  // namespace fiber::import
