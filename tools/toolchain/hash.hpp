#pragma once

#include <string>
#include <string_view>

namespace fiber::toolchain {

/// The SHA-256 of `bytes`, in 64 hexadecimal digits.
std::string sha256(std::string_view bytes);

/// Likewise of a file, which may be too large to hold. Throws InputError.
std::string sha256_of_file(const std::string& path);

}  // namespace fiber::toolchain
