// Builds twins on demand. A twin is a shared object, kept in the cache under a hash of all that it is made
// from.
#pragma once

#include <string>
#include <vector>

#include "tb/cosim/ports.hpp"
#include "tb/cosim/units.hpp"

namespace fiber::cosim {

struct TwinDesign {
  RtlUnit unit;
  Ports ports;
};

/// The path of each design's twin. Builds those that are missing side by side, with progress on standard
/// error; other processes may do the same meanwhile. Throws MissingProgram, and InputError for RTL that does
/// not compile.
std::vector<std::string> cached_twins(const std::vector<TwinDesign>& designs, bool trace);

/// A twin is built from copies of its sources. This puts the user's own path into a message about one.
std::string with_users_path(const RtlUnit& unit, std::string message);

}  // namespace fiber::cosim
