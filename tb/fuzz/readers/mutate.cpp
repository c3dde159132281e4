#include "tb/fuzz/readers/mutate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "models/base/text.hpp"

namespace fiber::fuzz {
namespace {

/// Near `old`, or where checks tend to be wrong: at a power of two.
std::uint64_t edge_value(std::uint64_t old, Random& random) {
  const std::uint64_t step = std::uint64_t{1} << random() % 5;
  switch (random() % 8) {
    case 0: return old + step;
    case 1: return old - step;
    case 2: return old * 2;
    case 3: return old / 2;
    case 4: return random() % 8;
    case 5: return 0 - step;
    case 6: return (std::uint64_t{1} << random() % 12) - any_of(std::array{0, 0, 1, 4}, random);
    default: return (std::uint64_t{1} << random() % 64) - random() % 2;
  }
}

bool in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// The runs of letters and digits.
std::vector<std::string_view> tokens_of(std::string_view line) {
  std::vector<std::string_view> tokens;
  for (const auto* at = line.begin(); (at = std::find_if(at, line.end(), in_word)) != line.end();) {
    tokens.emplace_back(at, std::find_if_not(at, line.end(), in_word));
    at = tokens.back().end();
  }
  return tokens;
}

void replace_part(std::string& line, std::string_view part, std::string_view with) {
  line.replace(part.data() - line.data(), part.size(), with);
}

/// Also the number of a name, as in R12.
void change_number(std::string& line, Random& random) {
  constexpr std::array kOddities{"1.0",  "0.5",   "1e30", "1e-30", "inf", "nan",
                                 "-0.0", "\"1\"", "[]",   "{}",    "true"};
  std::vector<std::string_view> numbers;
  for (const std::string_view token : tokens_of(line)) {
    const std::string_view digits = token.substr(std::min(token.find_first_of("0123456789"), token.size()));
    if (parse_unsigned(digits)) numbers.push_back(digits);
  }
  if (numbers.empty()) return;
  const std::string_view old = any_of(numbers, random);
  if (one_in(16, random)) return replace_part(line, old, any_of(kOddities, random));
  const auto value = static_cast<std::int64_t>(edge_value(parse_unsigned(old).value_or(0), random));
  replace_part(line, old, old.starts_with("0x") ? fmt::format("{:#x}", value) : std::to_string(value));
}

/// An instruction without its guard, and any other line as it is.
std::string_view unguarded(std::string_view line) {
  line = trim(line);
  return line.starts_with('@') ? trim(line.substr(words_of(line).front().size())) : line;
}

std::vector<std::string> lines_of(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace

void mutate_bytes(std::string& bytes, Random& random) {
  if (bytes.size() < sizeof(std::uint64_t)) bytes += "01234567";
  const std::size_t width = std::size_t{1} << random() % 4;
  const auto place = [&] { return random() % (bytes.size() / width) * width; };
  const std::size_t at = place();
  if (one_in(32, random)) return bytes.resize(at);
  std::uint64_t value = 0;
  std::memcpy(&value, &bytes[one_in(4, random) ? place() : at], width);
  if (!one_in(4, random)) value = one_in(4, random) ? random() : edge_value(value, random);
  std::memcpy(&bytes[at], &value, width);
}

void insert_line(std::string& text, const std::string& line, Random& random) {
  const std::size_t end_of_previous = text.rfind('\n', random() % (text.size() + 1));
  text.insert(end_of_previous == std::string::npos ? 0 : end_of_previous + 1, line + "\n");
}

void TextMutator::learn(std::string_view text) {
  constexpr std::size_t kMostOfAKind = 300;
  for (std::string_view line : split(text, '\n')) {
    line = unguarded(line);
    const std::vector<std::string_view> tokens = tokens_of(line);
    if (tokens.empty() || line.starts_with('#') || line.starts_with("//") || line.ends_with(':')) continue;
    std::vector<std::string>& kin = lines_[std::string(tokens.front())];
    if (kin.size() < kMostOfAKind && std::ranges::count(kin, line) == 0) kin.emplace_back(line);
  }
}

const std::string& TextMutator::any_line(Random& random) const {
  return any_of(any_of(lines_, random).second, random);
}

void TextMutator::mutate_line(std::string& line, Random& random) const {
  const std::vector<std::string_view> tokens = tokens_of(unguarded(line));
  if (tokens.empty() || one_in(2, random)) return change_number(line, random);
  const auto kin = lines_.find(tokens.front());
  const std::string& other = kin == lines_.end() ? any_line(random) : any_of(kin->second, random);
  if (one_in(4, random)) return replace_part(line, any_of(tokens, random), any_of(tokens_of(other), random));
  // The same field of a line of the same kind: other modifiers, another operand, another value.
  const std::vector<std::string_view> ours = words_of(unguarded(line));
  const std::vector<std::string_view> theirs = words_of(other);
  const std::size_t field = random() % std::min(ours.size(), theirs.size());
  replace_part(line, ours[field], theirs[field]);
}

void TextMutator::mutate(std::string& text, Random& random) const {
  constexpr std::size_t kLongestRun = 8;
  if (one_in(16, random)) return mutate_bytes(text, random);
  if (one_in(6, random)) return insert_line(text, any_line(random), random);
  std::vector<std::string> lines = lines_of(text);
  const std::size_t at = random() % lines.size();
  const auto first = lines.begin() + static_cast<std::ptrdiff_t>(at);
  const auto last =
      first + static_cast<std::ptrdiff_t>(std::min(1 + random() % kLongestRun, lines.size() - at));
  switch (random() % 12) {
    case 0: lines.erase(first, one_in(2, random) ? last : first + 1); break;
    case 1: std::swap(*first, *(last - 1)); break;
    case 2: {
      const std::vector<std::string> run(first, last);
      lines.insert(last, run.begin(), run.end());
      break;
    }
    default: mutate_line(*first, random);
  }
  text = join(lines, "\n");
}

}  // namespace fiber::fuzz
