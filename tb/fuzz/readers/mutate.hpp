// Mutations that mostly keep a format's structure, so that inputs get past its first checks.
#pragma once

#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tb/fuzz/readers/target.hpp"

namespace fiber::fuzz {

template <class Range>
const auto& any_of(const Range& range, Random& random) {
  return *std::next(std::begin(range), random() % std::size(range));
}

inline bool one_in(unsigned times, Random& random) { return random() % times == 0; }

/// Changes a byte or an aligned integer, copies a piece, or cuts the end off.
void mutate_bytes(std::string& bytes, Random& random);

/// Changes a number, a word or a line, drawing on the lines that it has learnt.
class TextMutator {
 public:
  void learn(std::string_view text);
  void mutate(std::string& text, Random& random) const;

 private:
  [[nodiscard]] const std::string& any_line(Random& random) const;
  void mutate_line(std::string& line, Random& random) const;

  /// By their first word, an opcode or a key, so that a rare one is drawn as often as a common one.
  std::map<std::string, std::vector<std::string>, std::less<>> lines_;
};

/// Puts `line` before one of the lines of `text`.
void insert_line(std::string& text, const std::string& line, Random& random);

}  // namespace fiber::fuzz
