// The text of a drafted launch file.
#pragma once

#include <cstdint>
#include <string>

#include "models/exec/grid.hpp"
#include "models/isa/listing.hpp"

namespace fiber::import {

/// What no cubin tells.
struct Guess {
  unsigned integer = 0;        ///< each integer argument, and the end of random integers
  std::uint64_t elements = 0;  ///< of each buffer; a multiple of 512
  unsigned box_rows = 64;      ///< of each tensor map
  exec::Dim3 block;
  unsigned dynamic_shared_bytes = 0;
};

/// `listing_path` is as the launch file will have it.
std::string draft_text(const isa::Listing& listing, const isa::KernelText& kernel,
                       const std::string& listing_path, const Guess& guess);

}  // namespace fiber::import
