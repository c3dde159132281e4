#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::import {

/// The statements of each function in the output of `nvdisasm -c -hex -g`, by its name. `file` is the cubin.
std::map<std::string, std::vector<isa::Statement>> parse_disassembly(std::string_view text,
                                                                     const std::string& file);

}  // namespace fiber::import
