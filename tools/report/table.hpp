#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fiber::report {

/// Rows of text in aligned columns.
class Table {
 public:
  /// A letter a column: 'l' aligns it left, and 'r' right.
  explicit Table(std::string alignments) : alignments_(std::move(alignments)) {}

  /// A row may have fewer cells than there are columns.
  Table& add(std::vector<std::string> cells);

  /// Each line is indented by two spaces.
  [[nodiscard]] std::string text() const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

/// A user's text for a terminal: control characters become \xNN.
std::string printable(std::string_view text);

/// "1,234,567"
std::string grouped(std::uint64_t number);

}  // namespace fiber::report
