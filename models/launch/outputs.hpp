// What a run left in its buffers. `memory` is that of the grid that `build_grid` made from the launch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/exec/global_memory.hpp"
#include "models/launch/launch.hpp"

namespace fiber::launch {

struct Difference {
  Shape at;
  long double got = 0;
  long double want = 0;
};

struct Comparison {
  std::string buffer;
  std::uint64_t elements = 0;
  std::uint64_t mismatches = 0;  ///< elements outside the tolerance
  bool bit_exact = false;
  std::optional<Difference> first;  ///< of the mismatches
  std::optional<Difference> worst;  ///< the mismatch that is furthest outside its tolerance
};

/// Two NaNs match, and so do two infinities of one sign; neither matches anything else.
Comparison compare(const Buffer& buffer, const Expectation& expect, std::span<const std::uint8_t> got);

/// One for each buffer that has an `expect`.
std::vector<Comparison> compare_outputs(const Launch& launch, const exec::GlobalMemory& memory);

/// `folder`/NAME.npy.
std::string saved_path(const Buffer& buffer, const std::string& folder);

/// Writes each buffer to its `saved_path`.
void save_buffers(const Launch& launch, const exec::GlobalMemory& memory, const std::string& folder);

}  // namespace fiber::launch
