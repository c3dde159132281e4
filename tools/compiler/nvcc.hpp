#pragma once

#include <string>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::compiler {

struct NvccResult {
  isa::Listing
      listing;  ///< with fiber.cuh's marks. Source lines are the user's, and their paths start as `source`.
  std::string warnings;
};

/// Throws InputError with nvcc's messages, and MissingProgram.
NvccResult run_nvcc(const std::string& source, isa::Architecture architecture,
                    const std::vector<std::string>& definitions);

/// The source and every header that compiling it would read, CUDA's own too. Throws likewise.
std::vector<std::string> files_read_by_nvcc(const std::string& source, isa::Architecture architecture,
                                            const std::vector<std::string>& definitions);

}  // namespace fiber::compiler
