#pragma once

#include <string>
#include <string_view>

namespace fiber::toolchain {

/// The SHA-256 of `bytes`, in 64 hexadecimal digits.
std::string sha256(std::string_view bytes);

}  // namespace fiber::toolchain
