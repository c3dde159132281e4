// A macro for the CUDA preprocessor, as `-D` and a launch file's `defines` give it.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace fiber {

inline std::string_view defined_name(std::string_view definition) {
  return definition.substr(0, definition.find('='));
}

/// Whether it is NAME or NAME=VALUE, on one line.
inline bool is_definition(std::string_view text) {
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !defined_name(text).empty() && std::ranges::all_of(defined_name(text), in_name) &&
         text.find_first_of("\r\n") == std::string_view::npos && !text.ends_with('\\');
}

}  // namespace fiber
