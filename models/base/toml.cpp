#include "models/base/toml.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "models/base/files.hpp"
#include "models/base/text.hpp"

namespace fiber {
namespace {

constexpr unsigned kMaxDepth = 16;
/// toml++ recurses once for each dot of a key, with no limit of its own.
constexpr std::ptrdiff_t kMaxDots = 8192;
/// Each value holds its whole name, and a key is found by a search of its table.
constexpr std::size_t kMaxNameBytes = 256;
constexpr std::size_t kMaxEntries = 4096;
constexpr double kLargestExactInteger = 0x1p53;

}  // namespace

/// Keeps toml++, which is slow to compile, out of every other file.
class TomlCopier {
 public:
  static TomlValue copy(const toml::node& node, const std::string& file, const std::string& name,
                        unsigned depth) {
    TomlValue value;
    value.place_ = {file, depth == 0 ? 0 : node.source().begin.line};
    value.name_ = name;
    if (depth > kMaxDepth)
      throw InputError(value.place_, fmt::format("values nest more than {} deep", kMaxDepth));
    if (name.size() > kMaxNameBytes) {
      throw InputError(value.place_, fmt::format("the key {} is longer than {} bytes, with its tables' names",
                                                 quote(name), kMaxNameBytes));
    }
    switch (node.type()) {
      case toml::node_type::table: copy_table(*node.as_table(), value, depth); break;
      case toml::node_type::array: copy_array(*node.as_array(), value, depth); break;
      case toml::node_type::string: value.value_ = node.as_string()->get(); break;
      case toml::node_type::integer: value.value_ = node.as_integer()->get(); break;
      case toml::node_type::floating_point: value.value_ = node.as_floating_point()->get(); break;
      case toml::node_type::boolean: value.value_ = node.as_boolean()->get(); break;
      default: value.value_ = TomlValue::Compound::kDateOrTime;
    }
    return value;
  }

 private:
  static void copy_array(const toml::array& array, TomlValue& to, unsigned depth) {
    to.value_ = TomlValue::Compound::kArray;
    for (const toml::node& item : array) {
      const std::string name = fmt::format("{}[{}]", to.name_, to.children_.size());
      to.children_.push_back(copy(item, to.place_.file, name, depth + 1));
    }
  }

  static void copy_table(const toml::table& table, TomlValue& to, unsigned depth) {
    to.value_ = TomlValue::Compound::kTable;
    if (table.size() > kMaxEntries) to.fail(fmt::format("has more than {} keys", kMaxEntries));
    std::multimap<toml::source_position, const toml::key*> in_file_order;
    for (const auto& entry : table) in_file_order.emplace(entry.second.source().begin, &entry.first);
    for (const auto& [position, key] : in_file_order) {
      const std::string name = fmt::format("{}{}{}", to.name_, depth == 0 ? "" : ".", key->str());
      to.children_.push_back(copy(*table.get(key->str()), to.place_.file, name, depth + 1));
      to.children_.back().key_ = key->str();
    }
  }
};

TomlValue TomlValue::read(const std::string& path) {
  const std::string text = read_text_file(path, kMebibyte / 4);
  if (std::count(text.begin(), text.end(), '.') > kMaxDots) {
    throw InputError({path}, fmt::format("it has more than {} dots, which is the limit", kMaxDots));
  }
  try {
    return TomlCopier::copy(toml::parse(text), path, "", 0);
  } catch (const toml::parse_error& error) {
    const bool of_encoding = error.description().find("utf-8") != std::string_view::npos;
    throw InputError({path, error.source().begin.line},
                     fmt::format("not valid TOML: {}{}", error.description(),
                                 of_encoding ? "\n  hint: save it as UTF-8" : ""));
  }
}

TomlValue TomlValue::from_argument(const std::string& name, std::string_view text, const Place& place) {
  TomlValue value;
  value.place_ = place;
  value.name_ = name;
  if (text == "true" || text == "false") {
    value.value_ = text == "true";
  } else if (const auto whole = parse_unsigned(text); whole && *whole <= INT64_MAX) {
    value.value_ = static_cast<std::int64_t>(*whole);
  } else if (const auto number = parse_real(text)) {
    value.value_ = *number;
  } else {
    value.value_ = std::string(text);
  }
  return value;
}

bool TomlValue::boolean() const {
  if (const auto* value = std::get_if<bool>(&value_)) return *value;
  must_be("true or false");
}

std::int64_t TomlValue::integer(std::int64_t lowest, std::int64_t highest) const {
  std::optional<std::int64_t> whole;
  if (const auto* value = std::get_if<std::int64_t>(&value_)) whole = *value;
  if (const auto* value = std::get_if<double>(&value_)) {
    if (std::abs(*value) <= kLargestExactInteger && std::trunc(*value) == *value)
      whole = std::llround(*value);
  }
  if (whole && *whole >= lowest && *whole <= highest) return *whole;
  must_be(fmt::format("a whole number from {} to {}", lowest, highest));
}

double TomlValue::real() const {
  if (const auto* value = std::get_if<double>(&value_)) return *value;
  if (const auto* value = std::get_if<std::int64_t>(&value_)) return static_cast<double>(*value);
  must_be("a number");
}

double TomlValue::real(double lowest, double highest) const {
  const double value = real();
  if (value >= lowest && value <= highest) return value;
  must_be(fmt::format("a number from {} to {}", lowest, highest));
}

const std::string& TomlValue::text() const {
  if (const auto* value = std::get_if<std::string>(&value_)) return *value;
  must_be("a string in quotes");
}

std::size_t TomlValue::choice(const std::vector<std::string>& names) const {
  if (names.size() > 1 && !std::holds_alternative<std::string>(value_))
    must_be("one of " + join(names, ", "));
  const auto found = std::find(names.begin(), names.end(), text());
  if (found == names.end()) fail("cannot be " + quote(text()) + did_you_mean(text(), names));
  return found - names.begin();
}

void TomlValue::inherit(const TomlValue& base) {
  std::vector<TomlValue> merged = base.entries();
  for (TomlValue& own : children_) {
    const auto theirs = std::ranges::find(merged, own.key_, &TomlValue::key_);
    if (theirs == merged.end()) {
      merged.push_back(std::move(own));
      continue;
    }
    if (own.is_table() && theirs->is_table()) own.inherit(*theirs);
    *theirs = std::move(own);
  }
  children_ = std::move(merged);
}

std::string TomlValue::file() const {
  std::string path = path_beside(place_.file, text());
  if (text().find('\0') != std::string::npos) fail("has a zero byte, which no path can");
  if (is_file(path)) return path;
  if (text().empty()) fail("is empty, where it must name a file");
  if (text().find('\\') != std::string::npos)
    fail(fmt::format("names {}, but there is no such file\n  hint: folders are parted by /", path));
  if (std::error_code ignored; std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
    fail(fmt::format("names {}, which is a folder, a pipe, a device or a broken link, not a file", path));
  const std::string folder = path_beside(path, ".");
  fail(fmt::format("names {}, but there is no such file{}", path, did_you_mean(text(), names_in(folder))));
}

std::string TomlValue::argument() const {
  if (const auto* value = std::get_if<std::string>(&value_)) return *value;
  if (const auto* value = std::get_if<bool>(&value_)) return fmt::format("{}", *value);
  if (std::holds_alternative<Compound>(value_)) must_be("a number, a string, true or false");
  return fmt::format("{}", real());
}

bool TomlValue::is_array() const { return is(Compound::kArray); }

const std::vector<TomlValue>& TomlValue::items() const {
  if (!is_array()) must_be("an array");
  return children_;
}

const std::vector<TomlValue>& TomlValue::items(std::size_t fewest, std::size_t most) const {
  if (items().size() >= fewest && items().size() <= most) return items();
  const std::string wanted = fewest == most ? std::to_string(most) : fmt::format("{} to {}", fewest, most);
  fail(fmt::format("must have {} item{}, not {}", wanted, most == 1 ? "" : "s", items().size()));
}

bool TomlValue::is_table() const { return is(Compound::kTable); }

const std::vector<TomlValue>& TomlValue::entries() const {
  if (!is_table()) must_be("a table");
  return children_;
}

const TomlValue* TomlValue::find(std::string_view key) const {
  for (const TomlValue& entry : entries()) {
    if (entry.key_ == key) return &entry;
  }
  return nullptr;
}

const TomlValue& TomlValue::at(std::string_view key) const {
  if (const TomlValue* entry = find(key)) return *entry;
  fail("lacks the key " + quote(key));
}

void TomlValue::allow_only(const std::vector<std::string>& keys) const {
  for (const TomlValue& entry : entries()) {
    if (std::find(keys.begin(), keys.end(), entry.key_) != keys.end()) continue;
    throw InputError(entry.place_, "unknown key " + quote(entry.name_) + did_you_mean(entry.key_, keys));
  }
}

void TomlValue::fail(const std::string& cause) const {
  throw InputError(place_, fmt::format("{} {}", name_.empty() ? "the file" : name_, cause));
}

bool TomlValue::is(Compound kind) const {
  const auto* compound = std::get_if<Compound>(&value_);
  return compound != nullptr && *compound == kind;
}

void TomlValue::must_be(const std::string& wanted) const {
  struct Describe {
    std::string operator()(const std::string& text) const { return "the string " + quote(text); }
    std::string operator()(bool value) const { return fmt::format("{}", value); }
    std::string operator()(std::int64_t value) const { return fmt::format("{}", value); }
    std::string operator()(double value) const { return fmt::format("{}", value); }
    std::string operator()(Compound kind) const {
      if (kind == Compound::kDateOrTime) return "a date or time";
      return kind == Compound::kArray ? "an array" : "a table";
    }
  };
  fail(fmt::format("must be {}, not {}", wanted, std::visit(Describe{}, value_)));
}

}  // namespace fiber
