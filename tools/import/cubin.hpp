// What a cubin's ELF file says, the code aside.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::import {

struct CubinKernel {
  isa::KernelText text;  ///< with no statements
  std::size_t instructions = 0;
};

struct Cubin {
  isa::Architecture architecture = isa::Architecture::kSm80;
  std::vector<CubinKernel> kernels;
};

/// Whether the bytes start as an ELF file does.
bool looks_like_elf(std::string_view bytes);

/// Throws InputError unless `bytes` is a whole cubin for a supported architecture. `file` names it in
/// messages.
Cubin parse_cubin(std::string bytes, const std::string& file);

}  // namespace fiber::import
