// What a kernel's code suggests about its parameters and constant variables. These are guesses, for a draft.
#pragma once

#include <map>
#include <utility>

#include "models/isa/listing.hpp"
#include "models/launch/array.hpp"

namespace fiber::import {

/// A bank, and an offset in it.
using ConstantPlace = std::pair<unsigned, unsigned>;

struct ConstantUse {
  unsigned bytes = 4;                        ///< fewer for a narrow read
  bool is_indexed = false;                   ///< so it starts an array
  bool is_upper_half = false;                ///< of a 64-bit integer
  const launch::DataType* number = nullptr;  ///< as the first arithmetic takes it

  bool is_loaded_from = false;
  bool is_stored_to = false;
  const launch::DataType* element = nullptr;  ///< of what it points to

  [[nodiscard]] bool is_address() const { return is_loaded_from || is_stored_to; }
};

/// Each place that the code reads. It follows values through registers in the order of the listing.
std::map<ConstantPlace, ConstantUse> constant_uses(const isa::KernelText& kernel);

/// The type that the kernel's tensor cores multiply, if it uses them.
const launch::DataType* matrix_type(const isa::KernelText& kernel);

}  // namespace fiber::import
