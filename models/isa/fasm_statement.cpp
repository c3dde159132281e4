#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "models/base/text.hpp"
#include "models/isa/fasm.hpp"

namespace fiber::isa {
namespace {

constexpr unsigned kLongestStall = 15;

std::uint8_t control_number(std::string_view field, std::string_view text, unsigned highest,
                            const Place& place) {
  const auto value = parse_unsigned(text);
  if (value && *value <= highest) return *value;
  throw InputError(place, fmt::format("{} takes a number from 0 to {}, not {}", field, highest, quote(text)));
}

void set_control_field(Control& control, std::string_view word, const Place& place) {
  if (word == "yield") {
    control.yield = true;
  } else if (consume(word, "stall=")) {
    control.stall = control_number("stall", word, kLongestStall, place);
  } else if (consume(word, "write=")) {
    control.write_scoreboard = control_number("write", word, kScoreboards - 1, place);
  } else if (consume(word, "read=")) {
    control.read_scoreboard = control_number("read", word, kScoreboards - 1, place);
  } else if (consume(word, "wait=")) {
    for (const std::string_view scoreboard : split(word, ',')) {
      control.wait_mask |= 1U << control_number("wait", scoreboard, kScoreboards - 1, place);
    }
  } else {
    const std::size_t equals = word.find('=');
    const std::string_view field = word.substr(0, equals == std::string_view::npos ? equals : equals + 1);
    throw InputError(place, "unknown control field " + quote(word) +
                                did_you_mean(field, {"stall=", "yield", "write=", "read=", "wait="}));
  }
}

/// Splits at each of `separators` that is outside all brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separators,
                                                     const Place& place) {
  constexpr std::string_view kOpening = "[({";
  constexpr std::string_view kClosing = "])}";
  std::vector<std::string_view> pieces;
  std::string awaited;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] >= '0' && text[i] <= 'Z') continue;  // most are, and no bracket or separator is
    if (const std::size_t kind = kOpening.find(text[i]); kind != std::string_view::npos) {
      awaited += kClosing[kind];
    } else if (kClosing.find(text[i]) != std::string_view::npos) {
      if (!awaited.ends_with(text[i]))
        throw InputError(place, fmt::format("stray '{}' in {}", text[i], quote(text)));
      awaited.pop_back();
    } else if (awaited.empty() && separators.find(text[i]) != std::string_view::npos) {
      pieces.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  if (!awaited.empty())
    throw InputError(place, fmt::format("missing '{}' in {}", awaited.back(), quote(text)));
  pieces.push_back(trim(text.substr(start)));
  return pieces;
}

/// nvdisasm puts no comma between the register of an indirect jump and the base that is added to it.
bool takes_no_comma(const Statement& statement, const OperandText& operand) {
  constexpr std::array<std::string_view, 6> kJumps{"RET", "CALL", "BRX", "BRXU", "JMX", "JMXU"};
  return (operand.kind == OperandKind::kRegister || operand.kind == OperandKind::kUniformRegister) &&
         std::find(kJumps.begin(), kJumps.end(), statement.opcode) != kJumps.end();
}

std::string_view take_word(std::string_view& text, const Place& place) {
  const std::string_view word = split_outside_brackets(text, kBlanks, place).front();
  text = trim(text.substr(word.size()));
  return word;
}

void add_operands(Statement& statement, std::string_view text, const Place& place) {
  for (std::string_view piece : split_outside_brackets(text, ",", place)) {
    std::string_view rest = piece;
    const bool has_blank = std::ranges::find_first_of(piece, kBlanks) != piece.end();
    const std::string_view word = has_blank ? take_word(rest, place) : std::exchange(rest, {});
    // nvdisasm sometimes leaves a blank inside a constant: c[0x0] [0x160].
    if (rest.empty() || (word.ends_with(']') && rest.starts_with('['))) {
      statement.operands.push_back(parse_operand(piece, place));
      continue;
    }
    statement.operands.push_back(parse_operand(word, place));
    if (!takes_no_comma(statement, statement.operands.back())) {
      throw InputError(place, "expected a comma or a semicolon after " + quote(word));
    }
    statement.operands.push_back(parse_operand(rest, place));
  }
}

OperandText parse_guard(std::string_view text, const Place& place) {
  OperandText guard = parse_operand(text, place);
  if (guard.kind == OperandKind::kPredicate || guard.kind == OperandKind::kUniformPredicate) return guard;
  throw InputError(place, "the guard " + quote(text) + " is not a predicate");
}

void set_mnemonic(Statement& statement, std::string_view text, const Place& place) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  for (const std::string_view part : split(text, '.')) {
    if (part.empty() || !std::all_of(part.begin(), part.end(), fits)) {
      throw InputError(place, "expected an opcode, not " + quote(text));
    }
    (statement.opcode.empty() ? statement.opcode : statement.modifiers.emplace_back()) = part;
  }
}

std::string operand_text(const Statement& statement, const OperandText& operand) {
  std::string text = to_text(operand);
  constexpr std::string_view kNoOffset = "[0x0]";
  const bool indexed = statement.opcode == "LDC" && operand.kind == OperandKind::kConstant;
  if (indexed && text.ends_with(kNoOffset))
    text.replace(text.size() - kNoOffset.size(), kNoOffset.size(), "[RZ]");
  return text;
}

}  // namespace

Control parse_control(std::string_view text, const Place& place) {
  const std::vector<std::string_view> words = words_of(text);
  if (words.empty()) return kSafeControl;
  Control control;
  std::vector<std::string_view> given;
  for (const std::string_view word : words) {
    set_control_field(control, word, place);
    const std::string_view field = word.substr(0, word.find('='));
    if (std::find(given.begin(), given.end(), field) != given.end()) {
      throw InputError(place, fmt::format("{} is given twice", field));
    }
    given.push_back(field);
  }
  return control;
}

std::string to_text(const Control& control) {
  std::string text = fmt::format("stall={}{}", control.stall, control.yield ? " yield" : "");
  if (control.write_scoreboard != kNoScoreboard) text += fmt::format(" write={}", control.write_scoreboard);
  if (control.read_scoreboard != kNoScoreboard) text += fmt::format(" read={}", control.read_scoreboard);
  std::string_view lead = " wait=";
  for (unsigned scoreboard = 0; scoreboard < kScoreboards; ++scoreboard) {
    if ((control.wait_mask >> scoreboard & 1U) == 0) continue;
    text += fmt::format("{}{}", lead, scoreboard);
    lead = ",";
  }
  return text;
}

Statement parse_statement(std::string_view text, const Place& place) {
  const std::size_t semicolon = text.find(';');
  Statement statement{.line = place.line};
  std::string_view rest = trim(text.substr(0, semicolon));
  if (consume(rest, "@")) statement.guard = parse_guard(take_word(rest, place), place);
  set_mnemonic(statement, take_word(rest, place), place);
  if (!rest.empty()) add_operands(statement, rest, place);
  statement.control =
      parse_control(semicolon == std::string_view::npos ? "" : text.substr(semicolon + 1), place);
  return statement;
}

std::string to_text(const Statement& statement) {
  std::string text = statement.guard ? "@" + to_text(*statement.guard) + " " : "";
  text += statement.opcode;
  for (const std::string& modifier : statement.modifiers) text += "." + modifier;
  std::string_view separator = " ";
  for (const OperandText& operand : statement.operands) {
    text += separator;
    text += operand_text(statement, operand);
    separator = takes_no_comma(statement, operand) ? " " : ", ";
  }
  return text;
}

}  // namespace fiber::isa
