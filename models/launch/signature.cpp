#include "models/launch/signature.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "models/base/text.hpp"

namespace fiber::launch {
namespace {

/// A substitution can double the text of a name, so a long one could take for ever to demangle.
constexpr std::ptrdiff_t kMaxSubstitutions = 40;

struct NumberName {
  std::string_view source;
  std::string_view type;
  std::string_view vector;  ///< the name of its vectors, before their length
};

constexpr NumberName kNumbers[] = {
    {"float", "f32", "float"},
    {"double", "f64", "double"},
    {"int", "i32", "int"},
    {"unsigned int", "u32", "uint"},
    {"long", "i64", "long"},
    {"unsigned long", "u64", "ulong"},
    {"long long", "i64", "longlong"},
    {"unsigned long long", "u64", "ulonglong"},
    {"short", "i16", "short"},
    {"unsigned short", "u16", "ushort"},
    {"char", "i8", "char"},
    {"signed char", "i8", "char"},
    {"unsigned char", "u8", "uchar"},
    {"bool", "u8", "bool"},
    {"__half", "f16", "__half"},
    {"__nv_bfloat16", "bf16", "__nv_bfloat16"},
    {"__nv_fp8_e4m3", "e4m3", "__nv_fp8_e4m3"},
    {"__nv_fp8_e5m2", "e5m2", "__nv_fp8_e5m2"},
};

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z") || std::ranges::count(symbol, 'S') > kMaxSubstitutions) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

/// The places of `letter` that no brackets enclose.
std::vector<std::size_t> outermost(std::string_view text, char letter) {
  std::vector<std::size_t> places;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (depth == 0 && text[i] == letter) places.push_back(i);
    if (std::string_view("<([{").find(text[i]) != std::string_view::npos) ++depth;
    if (std::string_view(">)]}").find(text[i]) != std::string_view::npos) --depth;
  }
  return places;
}

/// Where the list of parameters starts; the end, for a variable.
std::size_t list_start(std::string_view declaration) {
  const std::vector<std::size_t> opens = outermost(declaration, '(');
  return declaration.ends_with(')') && !opens.empty() ? opens.back() : declaration.size();
}

ParameterType parse_type(std::string_view text) {
  ParameterType type{.text = std::string(text)};
  const std::vector<std::size_t> stars = outermost(text, '*');
  const std::size_t to_array = text.ends_with(']') ? text.find("(*)") : std::string_view::npos;
  type.pointers = stars.size() + (to_array == std::string_view::npos ? 0 : 1);
  std::vector<std::string> words;
  for (const std::string_view word : words_of(text.substr(0, stars.empty() ? to_array : stars.front()))) {
    if (word != "const" && word != "volatile") words.emplace_back(word);
  }
  type.base = join(words, " ");
  for (const NumberName& number : kNumbers) {
    std::string_view length = type.base;
    const bool is_vector =
        consume(length, number.vector) && length.size() == 1 && length >= "1" && length <= "4";
    if (!is_vector && type.base != number.source) continue;
    type.number = &data_type(number.type);
    type.components = is_vector ? length.front() - '0' : 1;
  }
  return type;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

bool may_mean(const std::string& name, const std::string& symbol) {
  const std::string whole = "::" + without_spaces(source_name(symbol));
  const std::string wanted = "::" + without_spaces(name);
  return whole.ends_with(wanted) || whole.substr(0, whole.find('<')).ends_with(wanted);
}

}  // namespace

std::string source_name(const std::string& symbol) {
  const std::string declaration = demangled(symbol);
  if (declaration == symbol) return symbol;
  std::string_view name = std::string_view(declaration).substr(0, list_start(declaration));
  consume(name, "void ");
  return std::string(name);
}

std::vector<ParameterType> parameter_types(const isa::KernelText& kernel) {
  const std::string declaration = demangled(kernel.name);
  std::vector<ParameterType> types;
  if (const std::size_t open = list_start(declaration); open < declaration.size()) {
    const std::string list = declaration.substr(open + 1, declaration.size() - open - 2) + ",";
    std::size_t start = 0;
    for (const std::size_t comma : outermost(list, ',')) {
      types.push_back(parse_type(trim(std::string_view(list).substr(start, comma - start))));
      start = comma + 1;
    }
  }
  if (types.size() != kernel.parameters.size()) types.assign(kernel.parameters.size(), {});
  for (std::size_t i = 0; i < types.size(); ++i) {
    // A struct of the user's may have the name of a vector, and a listing may have been edited.
    const ParameterType& type = types[i];
    const unsigned bytes = type.number == nullptr ? 0 : type.number->bytes * type.components;
    const unsigned named_bytes = type.pointers != 0 ? sizeof(std::uint64_t) : bytes;
    if (named_bytes != 0 && named_bytes != kernel.parameters[i].bytes) types[i] = {.text = type.text};
  }
  return types;
}

std::vector<std::size_t> symbols_named(const std::string& name, const std::vector<std::string>& symbols) {
  if (const auto exact = std::ranges::find(symbols, name); exact != symbols.end())
    return {static_cast<std::size_t>(exact - symbols.begin())};
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    if (may_mean(name, symbols[i])) indices.push_back(i);
  }
  return indices;
}

std::string readable_name(const std::string& symbol, const std::vector<std::string>& symbols) {
  std::string name = source_name(symbol);
  const std::vector<std::size_t> meant = symbols_named(name, symbols);
  return meant.size() == 1 && symbols[meant.front()] == symbol ? name : symbol;
}

}  // namespace fiber::launch
