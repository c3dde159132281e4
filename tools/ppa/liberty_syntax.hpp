// The nested groups of a Liberty file. Everything here points into the file's text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fiber::ppa {

/// `kind (values) { children }`, or an attribute: `kind : value;` or `kind (values);`.
struct LibertyNode {
  std::string_view kind;
  std::vector<std::string_view> values;  ///< without their quotes
  std::vector<LibertyNode> children;
  std::string_view text;  ///< all of it
  unsigned line = 0;
  bool is_group = false;

  [[nodiscard]] std::string_view value() const { return values.empty() ? "" : values.front(); }
  /// The first child of that kind, or an empty node.
  [[nodiscard]] const LibertyNode& child(std::string_view wanted) const;
};

/// The file's `library` group. Throws InputError.
LibertyNode parse_liberty(const std::string& path, std::string_view text);

}  // namespace fiber::ppa
