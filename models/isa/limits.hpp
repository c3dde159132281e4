// The limits of a listing that a cubin is held to as well (docs/limits.md).
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/base/files.hpp"

namespace fiber::isa {

inline constexpr std::uint64_t kMaxListingBytes = 64 * kMebibyte;
inline constexpr std::size_t kMaxLineBytes = 8192;
inline constexpr std::size_t kMaxStatements = 1 << 18;
inline constexpr unsigned kMaxSharedBytes = 1 << 20;
inline constexpr unsigned kMaxLocalBytes = 512 << 10;
inline constexpr unsigned kMaxGlobalBytes = 1 << 30;

}  // namespace fiber::isa
