#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/isa/addresses.hpp"
#include "models/isa/fasm.hpp"
#include "models/isa/limits.hpp"

namespace fiber::isa {
namespace {

constexpr std::size_t kMaxLines = 1 << 21;
constexpr std::size_t kMaxLabels = 1 << 18;
constexpr std::size_t kMaxCommas = 24;
constexpr std::size_t kMaxDots = 32;
constexpr unsigned kMaxBlockThreads = 1024;
constexpr unsigned kDefaultRegisters = 64;

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

std::string_view without_comment(std::string_view line) {
  if (line.find('"') == std::string_view::npos) return line.substr(0, line.find("//"));
  bool in_quotes = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') in_quotes = !in_quotes;
    if (in_quotes && line[i] == '\\') ++i;
    if (!in_quotes && line.substr(i).starts_with("//")) return line.substr(0, i);
  }
  return line;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// A pass of its own, which stores nothing: a listing takes far more memory than its text.
void check_size(std::string_view text, const std::string& file) {
  if (text.size() > kMaxListingBytes)
    throw InputError({file}, fmt::format("a listing has at most {} bytes", kMaxListingBytes));
  std::size_t labels = 0;
  std::size_t statements = 0;
  for (unsigned number = 1; !text.empty(); ++number) {
    const auto limit = [&](std::size_t count, std::size_t most, std::string_view whole,
                           std::string_view parts) {
      if (count > most)
        throw InputError({file, number}, fmt::format("{} has at most {} {}", whole, most, parts));
    };
    limit(number, kMaxLines, "a listing", "lines");
    std::string_view line = take_line(text);
    limit(line.size(), kMaxLineBytes, "a line", "bytes");
    line = trim(without_comment(line));
    const std::string_view first(line.begin(), std::ranges::find_if(line, is_blank));
    if (first.ends_with(':')) {
      limit(++labels, kMaxLabels, "a listing", "labels");
      line.remove_prefix(first.size());
    }
    if (line.empty() || line.starts_with('.')) continue;
    limit(++statements, kMaxStatements, "a listing", "instructions");
    limit(std::ranges::count(line, ','), kMaxCommas, "an instruction", "commas");
    limit(std::ranges::count(line, '.'), kMaxDots, "an instruction", "dots");
  }
}

class Reader {
 public:
  explicit Reader(const std::string& file) : listing_{.file = file}, place_{file} {}

  Listing read(std::string_view text) && {
    while (!text.empty()) {
      ++place_.line;
      const std::string_view content = trim(without_comment(take_line(text)));
      const bool cut_short =
          text.empty() && next_ != Next::kVersion && next_ != Next::kNothing && content != ".end";
      if (!content.empty() && !cut_short) read_line(content);
    }
    if (next_ == Next::kVersion) fail("it is empty, where a listing starts with '.fasm 1'");
    if (next_ != Next::kNothing) fail("the listing is truncated: it does not finish with '.end'");
    return std::move(listing_);
  }

 private:
  enum class Next : std::uint8_t { kVersion, kTarget, kKernels, kNothing };

  struct Directive {
    std::string_view name;
    void (Reader::*read)();
  };

  [[noreturn]] void fail(const std::string& cause) const { throw InputError(place_, cause); }

  void read_line(std::string_view line) {
    rest_ = line;
    const std::string_view first = take_word();
    if (next_ == Next::kNothing) fail("there is more text after '.end'");
    if (next_ == Next::kVersion) {
      read_version(first);
    } else if (next_ == Next::kTarget) {
      read_target(first);
    } else if (first.ends_with(':')) {
      add_label(std::string(first.substr(0, first.size() - 1)));
      if (!rest_.empty()) add_statement(std::exchange(rest_, {}));
    } else if (first.starts_with('.')) {
      read_directive(first);
    } else {
      rest_ = {};
      add_statement(line);
    }
    if (!rest_.empty()) fail(fmt::format("unexpected {} at the end of {}", quote(rest_), quote(first)));
  }

  void read_directive(std::string_view name) {
    static constexpr Directive kDirectives[] = {
        {".kernel", &Reader::read_kernel},
        {".registers", &Reader::read_registers},
        {".shared", &Reader::read_shared},
        {".local", &Reader::read_local},
        {".min_threads", &Reader::read_min_threads},
        {".max_threads", &Reader::read_max_threads},
        {".required_block", &Reader::read_required_block},
        {".variable", &Reader::read_variable},
        {".parameter", &Reader::read_parameter},
        {".parameter_base", &Reader::read_parameter_base},
        {".constant", &Reader::read_constant},
        {".file", &Reader::read_source_file},
        {".line", &Reader::read_source_line},
        {".global", &Reader::read_global},
        {".data", &Reader::read_data},
        {".added_shared", &Reader::read_added_shared},
        {".end", &Reader::read_end},
    };
    const auto* found = std::find_if(std::begin(kDirectives), std::end(kDirectives),
                                     [&](const Directive& directive) { return directive.name == name; });
    if (found != std::end(kDirectives)) return (this->*found->read)();
    std::vector<std::string> known;
    for (const Directive& directive : kDirectives) known.emplace_back(directive.name);
    fail("unknown directive " + quote(name) + did_you_mean(name, known));
  }

  std::string_view take_word() {
    const std::string_view word(rest_.begin(), std::ranges::find_if(rest_, is_blank));
    rest_ = trim(rest_.substr(word.size()));
    return word;
  }

  unsigned take_number(std::string_view what, unsigned lowest, unsigned highest) {
    const std::string_view word = take_word();
    const auto value = parse_unsigned(word);
    if (value && *value >= lowest && *value <= highest) return *value;
    fail(fmt::format("{} must be a number from {} to {}, not {}", what, lowest, highest, quote(word)));
  }

  void set_once(unsigned& field, const std::string& what, unsigned lowest, unsigned highest) {
    if (!settings_.insert(what).second) fail(what + " is given twice");
    field = take_number(what, lowest, highest);
  }

  KernelText& kernel() {
    if (listing_.kernels.empty()) fail("expected '.kernel NAME' first");
    return listing_.kernels.back();
  }

  void read_version(std::string_view first) {
    if (first != ".fasm") fail("it is neither a cubin nor a listing, which starts with '.fasm 1'");
    const std::string_view version = take_word();
    if (parse_unsigned(version) != kFasmVersion) {
      fail(fmt::format("the format version is {}, and this program reads {}", quote(version), kFasmVersion));
    }
    next_ = Next::kTarget;
  }

  void read_target(std::string_view first) {
    if (first != ".target") fail("expected '.target ARCHITECTURE', not " + quote(first));
    const std::string_view name = take_word();
    const auto architecture = architecture_named(name);
    if (!architecture) fail("unsupported target " + quote(name) + did_you_mean(name, architecture_names()));
    listing_.architecture = *architecture;
    next_ = Next::kKernels;
  }

  void read_kernel() {
    if (!listing_.kernels.empty()) finish_kernel();
    const std::string name(take_word());
    if (name.empty()) fail("the kernel has no name");
    if (!kernel_names_.insert(name).second) fail("there is already a kernel " + quote(name));
    const unsigned base = default_parameter_base(listing_.architecture);
    listing_.kernels.push_back(
        {.name = name, .registers = kDefaultRegisters, .parameter_base = base, .line = place_.line});
  }

  void finish_kernel() {
    const Place start{place_.file, kernel().line};
    if (!labels_.empty()) fail("no instruction follows the label " + quote(labels_.back()));
    if (kernel().statements.empty()) throw InputError(start, "the kernel has no instructions");
    for (const Parameter& parameter : kernel().parameters) {
      if (kernel().parameter_base + parameter.offset + parameter.bytes > kConstantBankBytes) {
        throw InputError(start, "the kernel's parameters reach past the end of constant bank 0");
      }
    }
    kernel_labels_.clear();
    settings_.clear();
    source_ = {};
  }

  void read_registers() { set_once(kernel().registers, ".registers", 1, kRZ); }
  void read_shared() { set_once(kernel().shared_bytes, ".shared", 0, kMaxSharedBytes); }
  void read_added_shared() { set_once(kernel().added_shared_bytes, ".added_shared", 0, kMaxSharedBytes); }
  void read_local() { set_once(kernel().local_bytes, ".local", 0, kMaxLocalBytes); }
  void read_min_threads() { set_once(kernel().min_threads, ".min_threads", 1, kMaxBlockThreads); }
  void read_max_threads() { set_once(kernel().max_threads, ".max_threads", 1, kMaxBlockThreads); }
  void read_parameter_base() { set_once(kernel().parameter_base, ".parameter_base", 0, kConstantBankBytes); }
  void read_source_line() { source_.line = take_number("the source line", 0, ~0U); }

  void read_required_block() {
    std::array<unsigned, 3> block{};
    set_once(block[0], ".required_block", 1, kMaxBlockThreads);
    block[1] = take_number("the block's y", 1, kMaxBlockThreads / block[0]);
    block[2] = take_number("the block's z", 1, kMaxBlockThreads / block[0] / block[1]);
    kernel().required_block = block;
  }

  void read_variable() {
    Variable variable{.name = std::string(take_word())};
    const std::string_view space = take_word();
    if (space != "constant" && space != "global")
      fail("a variable is 'constant' or 'global', not " + quote(space));
    variable.is_constant = space == "constant";
    const auto bank = kernel().constant_banks.find(kVariablesBank);
    const std::size_t constant_bytes = bank == kernel().constant_banks.end() ? 0 : bank->second.size();
    variable.offset = take_number("the variable's offset", 0, kMaxGlobalBytes);
    variable.bytes = take_number("the variable's size", 1, kMaxGlobalBytes);
    if (variable.offset + variable.bytes > (variable.is_constant ? constant_bytes : kernel().global_bytes))
      fail(fmt::format("the variable reaches past the kernel's .{} above it", space));
    kernel().variables.push_back(std::move(variable));
  }

  void read_parameter() {
    std::vector<Parameter>& parameters = kernel().parameters;
    const unsigned free = parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes;
    const unsigned offset = take_number("the parameter's offset", free, kConstantBankBytes);
    parameters.push_back({offset, take_number("the parameter's size", 1, kConstantBankBytes)});
  }

  void take_bytes(std::vector<std::uint8_t>& bytes) {
    while (!rest_.empty()) {
      const std::string_view word = take_word();
      for (std::size_t i = 0; i < word.size(); i += 2) {
        const std::string_view pair = word.substr(i, 2);
        if (std::from_chars(pair.begin(), pair.end(), bytes.emplace_back(), 16).ptr - pair.begin() != 2)
          fail("expected pairs of hexadecimal digits, not " + quote(word));
      }
    }
  }

  void read_global() {
    unsigned bytes = 0;
    set_once(bytes, ".global", 0, kMaxGlobalBytes);
    kernel().global_bytes = bytes;
  }

  void read_data() {
    take_bytes(kernel().global_data);
    if (kernel().global_data.size() > kernel().global_bytes) {
      fail(fmt::format("there is more data than the {} bytes that .global declares", kernel().global_bytes));
    }
  }

  void read_constant() {
    std::vector<std::uint8_t>& bank = kernel().constant_banks[take_number("the bank", 1, kConstantBanks - 1)];
    take_bytes(bank);
    if (bank.size() > kConstantBankBytes)
      fail(fmt::format("a bank holds at most {} bytes", kConstantBankBytes));
  }

  void read_source_file() {
    if (!consume(rest_, "\"")) fail("the name of a source file stands in double quotes");
    source_.file.clear();
    while (!consume(rest_, "\"")) {
      consume(rest_, "\\");
      if (rest_.empty()) fail("the name of the source file has no closing quote");
      source_.file += rest_.front();
      rest_.remove_prefix(1);
    }
  }

  void read_end() {
    finish_kernel();
    next_ = Next::kNothing;
  }

  void add_label(const std::string& label) {
    if (label.empty()) fail("the label has no name");
    if (!kernel_labels_.insert(label).second) fail("the label " + quote(label) + " is defined twice");
    labels_.push_back(label);
  }

  void add_statement(std::string_view text) {
    std::vector<Statement>& statements = kernel().statements;
    statements.push_back(parse_statement(text, place_));
    statements.back().labels = std::exchange(labels_, {});
    statements.back().source = source_;
  }

  Listing listing_;
  Place place_;
  Next next_ = Next::kVersion;
  std::string_view rest_;  ///< of the line
  std::set<std::string> kernel_names_;
  std::set<std::string> kernel_labels_;
  std::set<std::string> settings_;   ///< the kernel's directives so far
  std::vector<std::string> labels_;  ///< waiting for their statement
  SourceLine source_;
};

}  // namespace

Listing parse_listing(std::string_view text, const std::string& file) {
  // A file of another kind is better told that, at its first line.
  if (text.find(".fasm") != std::string_view::npos) check_size(text, file);
  return Reader(file).read(text);
}

Listing read_listing(const std::string& path) {
  return parse_listing(read_text_file(path, kMaxListingBytes), path);
}

}  // namespace fiber::isa
