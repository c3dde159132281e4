#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "models/base/lanes.hpp"
#include "models/base/text.hpp"
#include "models/isa/fasm.hpp"

namespace fiber::isa {
namespace {

constexpr unsigned kConvergenceBarriers = 16;

/// Things spelt as a prefix and a number.
struct File {
  OperandKind kind;
  std::string_view prefix;
  unsigned numbered;
  std::string_view last;  ///< the name of the index after the numbered ones, if there is one
};

constexpr std::array kFiles{
    File{OperandKind::kRegister, "R", kRZ, "RZ"},
    File{OperandKind::kSharedRegister, "V", kVectorRegisters, ""},
    File{OperandKind::kUniformRegister, "UR", kURZ, "URZ"},
    File{OperandKind::kPredicate, "P", kPT, "PT"},
    File{OperandKind::kUniformPredicate, "UP", kPT, "UPT"},
    File{OperandKind::kConvergenceBarrier, "B", kConvergenceBarriers, ""},
    File{OperandKind::kScoreboard, "SB", kScoreboards, ""},
};

bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }

bool is_word(std::string_view text) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !text.empty() && std::all_of(text.begin(), text.end(), fits);
}

std::optional<std::int64_t> parse_signed(std::string_view text) {
  const bool negative = consume(text, "-");
  const auto magnitude = parse_unsigned(text);
  if (!magnitude) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

/// Takes ".reuse.H0_H0" and the like.
bool add_suffixes(std::string_view text, OperandText& operand) {
  if (text.empty()) return true;
  if (!consume(text, ".")) return false;
  for (const std::string_view suffix : split(text, '.')) {
    if (!is_word(suffix)) return false;
    if (suffix == "reuse") {
      operand.reuse = true;
    } else {
      operand.suffixes.emplace_back(suffix);
    }
  }
  return true;
}

std::optional<std::uint16_t> index_in(const File& file, std::string_view name, const Place& place) {
  if (!file.last.empty() && name == file.last) return file.numbered;
  std::string_view digits = name;
  if (!consume(digits, file.prefix) || digits.empty()) return std::nullopt;
  if (!std::all_of(digits.begin(), digits.end(), is_digit)) return std::nullopt;
  const auto index = parse_unsigned(digits);
  if (index && *index < file.numbered) return *index;
  throw InputError(
      place, fmt::format("there is no {}: the last is {}{}", quote(name), file.prefix, file.numbered - 1));
}

std::optional<OperandText> parse_register(std::string_view text, const Place& place) {
  const std::string_view name = text.substr(0, text.find('.'));
  for (const File& file : kFiles) {
    if (const auto index = index_in(file, name, place)) {
      OperandText operand{.kind = file.kind, .index = *index};
      if (add_suffixes(text.substr(name.size()), operand)) return operand;
    }
  }
  return std::nullopt;
}

std::optional<std::uint16_t> parse_plain_uniform(std::string_view text, const Place& place) {
  const auto uniform = parse_register(text, place);
  if (!uniform || uniform->kind != OperandKind::kUniformRegister) return std::nullopt;
  if (uniform->reuse || !uniform->suffixes.empty()) return std::nullopt;
  return uniform->index;
}

/// What stands in brackets: a register, a uniform register and an offset, in that order, each optional.
std::optional<OperandText> parse_sum(std::string_view text, const Place& place) {
  const std::vector<std::string_view> terms = split(text, '+');
  auto term = terms.begin();
  OperandText sum;
  if (const auto base = parse_register(trim(*term), place); base && base->kind == OperandKind::kRegister) {
    sum = *base;
    ++term;
  }
  if (term != terms.end()) sum.uniform = parse_plain_uniform(trim(*term), place);
  if (sum.uniform) ++term;
  if (term == terms.end()) return sum;
  const auto offset = parse_signed(trim(*term));
  if (!offset || term + 1 != terms.end()) return std::nullopt;
  sum.value = *offset;
  return sum;
}

/// Takes `opening`, what follows and "]" off `text`, and returns the middle.
std::optional<std::string_view> take_brackets(std::string_view& text, std::string_view opening) {
  const std::size_t end = text.find(']');
  if (!text.starts_with(opening) || end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = text.substr(opening.size(), end - opening.size());
  text = trim(text.substr(end + 1));
  return trim(inside);
}

std::optional<OperandText> parse_constant(std::string_view text, const Place& place) {
  const auto bank = parse_unsigned(take_brackets(text, "c[").value_or(""));
  const auto inside = take_brackets(text, "[");
  if (!bank || *bank >= kConstantBanks || !inside) return std::nullopt;
  auto operand = parse_sum(*inside, place);
  if (!operand || !add_suffixes(text, *operand)) return std::nullopt;
  operand->kind = OperandKind::kConstant;
  operand->bank = *bank;
  return operand;
}

std::optional<OperandText> parse_address(std::string_view text, const Place& place) {
  const auto descriptor = take_brackets(text, "desc[");
  const auto inside = take_brackets(text, "[");
  auto operand = inside && text.empty() ? parse_sum(*inside, place) : std::nullopt;
  if (!operand) return std::nullopt;
  operand->kind = OperandKind::kAddress;
  if (descriptor) operand->descriptor = parse_plain_uniform(*descriptor, place);
  return descriptor && !operand->descriptor ? std::nullopt : operand;
}

std::optional<OperandText> parse_number(std::string_view text, const Place& place) {
  std::string_view digits = text;
  const bool negative = consume(digits, "-");
  if (!negative) consume(digits, "+");
  if (digits == "INF" || digits == "QNAN" || digits == "SNAN") {
    using Limits = std::numeric_limits<double>;
    const double magnitude = digits == "INF" ? Limits::infinity() : Limits::quiet_NaN();
    return OperandText{
        .kind = OperandKind::kFloat, .real = negative ? -magnitude : magnitude, .name = std::string(text)};
  }
  // "2D" names a kind of texture, and "32@lo(x)" half of a symbol's address.
  if (digits.empty() || !is_digit(digits[0]) || digits.substr(1) == "D") return std::nullopt;
  if (digits.find('@') != std::string_view::npos) return std::nullopt;
  if (digits.starts_with("0x")) {
    if (const auto value = parse_signed(text))
      return OperandText{.kind = OperandKind::kInteger, .value = *value};
  } else if (const auto real = parse_real(text)) {
    return OperandText{.kind = OperandKind::kFloat, .real = *real, .name = std::string(text)};
  }
  throw InputError(place, "malformed number " + quote(text));
}

/// A register or a constant, with its signs and bars.
std::optional<OperandText> parse_source(std::string_view text, const Place& place) {
  const bool negate = consume(text, "-");
  const bool invert = consume(text, "~") || consume(text, "!");
  const bool absolute = consume(text, "|");
  std::string bare(text);
  if (absolute) {
    const std::size_t bar = bare.find('|');
    if (bar == std::string::npos) return std::nullopt;
    bare.erase(bar, 1);
  }
  auto operand = bare.starts_with("c[") ? parse_constant(bare, place) : parse_register(bare, place);
  if (!operand) return std::nullopt;
  operand->negate = negate;
  operand->invert = invert;
  operand->absolute = absolute;
  return operand;
}

std::string hex(std::int64_t value) { return fmt::format("{:#x}", value); }

std::string register_name(OperandKind kind, unsigned index) {
  const File& file =
      *std::find_if(kFiles.begin(), kFiles.end(), [&](const File& f) { return f.kind == kind; });
  if (index == file.numbered && !file.last.empty()) return std::string(file.last);
  return fmt::format("{}{}", file.prefix, index);
}

std::string suffixes_of(const OperandText& operand) {
  std::string text = operand.reuse ? ".reuse" : "";
  for (const std::string& suffix : operand.suffixes) text += "." + suffix;
  return text;
}

std::string sum_text(const OperandText& operand, const std::string& suffixes, const std::string& if_empty) {
  std::vector<std::string> terms;
  if (operand.index != kRZ || !suffixes.empty()) {
    terms.push_back(register_name(OperandKind::kRegister, operand.index) + suffixes);
  }
  if (operand.uniform) terms.push_back(register_name(OperandKind::kUniformRegister, *operand.uniform));
  if (operand.value != 0) terms.push_back(hex(operand.value));
  return "[" + (terms.empty() ? if_empty : join(terms, "+")) + "]";
}

std::string address_text(const OperandText& operand) {
  std::string sum = sum_text(operand, suffixes_of(operand), "RZ");
  if (!operand.descriptor) return sum;
  return fmt::format("desc[{}]{}", register_name(OperandKind::kUniformRegister, *operand.descriptor), sum);
}

std::string source_text(const OperandText& operand, const std::string& bare) {
  const bool predicate =
      operand.kind == OperandKind::kPredicate || operand.kind == OperandKind::kUniformPredicate;
  const std::string_view inversion = predicate ? "!" : "~";
  const std::string_view bar = operand.absolute ? "|" : "";
  return fmt::format("{}{}{}{}{}{}", operand.negate ? "-" : "", operand.invert ? inversion : "", bar, bare,
                     bar, suffixes_of(operand));
}

}  // namespace

OperandText parse_operand(std::string_view text, const Place& place) {
  text = trim(text);
  if (text.empty()) throw InputError(place, "an operand is missing");
  if (text.starts_with("`(") && text.ends_with(')')) {
    return {.kind = OperandKind::kLabel, .name = std::string(text.substr(2, text.size() - 3))};
  }
  for (const auto parse : {parse_number, parse_source, parse_address}) {
    if (auto operand = parse(text, place)) return *operand;
  }
  return {.kind = OperandKind::kName, .name = std::string(text)};
}

std::string to_text(const OperandText& operand) {
  switch (operand.kind) {
    case OperandKind::kInteger: return hex(operand.value);
    case OperandKind::kFloat: return operand.name.empty() ? fmt::format("{}", operand.real) : operand.name;
    case OperandKind::kLabel: return "`(" + operand.name + ")";
    case OperandKind::kName: return operand.name;
    case OperandKind::kAddress: return address_text(operand);
    case OperandKind::kConstant:
      return source_text(operand, fmt::format("c[{:#x}]{}", operand.bank, sum_text(operand, "", "0x0")));
    default: return source_text(operand, register_name(operand.kind, operand.index));
  }
}

}  // namespace fiber::isa
