// From CUDA with fiber.cuh to a FIBER listing (docs/compiler.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/isa/listing.hpp"
#include "tools/compiler/register_map.hpp"
#include "tools/compiler/target.hpp"

namespace fiber::compiler {

struct Compilation {
  isa::Listing listing;
  std::vector<RegisterMap> maps;       ///< one for each kernel
  std::string warnings;                ///< nvcc's
  std::optional<double> pass_seconds;  ///< what `compile` took beyond nvcc and nvdisasm
};

/// Replaces every control bit, and leaves instructions, their order and their registers alone. Throws
/// InputError.
isa::Listing recompute_control_bits(isa::Listing listing);

/// Rewrites what nvcc made of a source with fiber.cuh's marks. Needs no CUDA tools. Throws InputError.
Compilation rewrite(const isa::Listing& marked, const Target& target);

/// Each of `definitions` is NAME or NAME=VALUE. Needs nvcc and nvdisasm. Throws InputError and
/// MissingProgram.
Compilation compile(const std::string& source, const Target& target,
                    const std::vector<std::string>& definitions = {});

}  // namespace fiber::compiler
