// Whether a launch suits its kernel.
#pragma once

#include <string>
#include <vector>

#include "models/isa/listing.hpp"
#include "models/launch/launch.hpp"

namespace fiber::launch {

/// The kernel that `entry` names, or the only one. `file` is what messages call the listing. Throws
/// InputError.
const isa::KernelText& find_kernel(const isa::Listing& listing, const std::optional<std::string>& entry,
                                   const std::string& file, const Place& place);

/// The variable that the launch sets. Throws InputError.
const isa::Variable& find_variable(const isa::KernelText& kernel, const Setting& setting);

/// Checks the arguments, the variables and the block. Throws InputError, which shows what the kernel takes.
void check_fit(const Launch& launch, const isa::KernelText& kernel);

/// The symbols of kernels or variables.
template <class Named>
std::vector<std::string> symbols_of(const std::vector<Named>& items) {
  std::vector<std::string> symbols;
  symbols.reserve(items.size());
  for (const Named& item : items) symbols.push_back(item.name);
  return symbols;
}

}  // namespace fiber::launch
