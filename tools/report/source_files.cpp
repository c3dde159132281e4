#include "tools/report/source_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tools/report/json.hpp"
#include "tools/report/table.hpp"

namespace fiber::report {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestLine = 160;
constexpr std::size_t kLongestAsm = 64;  ///< lines
constexpr std::uint64_t kLargestSource = 16 * kMebibyte;
/// A checkout or a copy writes a kernel and its source in any order, within this time.
constexpr std::chrono::seconds kWrittenTogether{5};

bool is_newer(const std::string& file, const std::string& than) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored) > fs::last_write_time(than, ignored) + kWrittenTogether;
}

/// nvcc gives an `asm` the last of its lines, which says the least. Any other line stands alone.
std::string statement_ending_at(const std::vector<std::string>& lines, std::size_t last) {
  std::string text(trim(lines[last]));
  for (std::size_t i = last;
       i != 0 && last - i < kLongestAsm && (text.starts_with(':') || text.starts_with('"'));)
    text = fmt::format("{} {}", trim(lines[--i]), text);
  return text.starts_with("asm") ? text : std::string(trim(lines[last]));
}

}  // namespace

SourceFiles::SourceFiles(const isa::KernelText& kernel, const std::string& kernel_file, bool just_compiled)
    : kernel_(kernel), kernel_file_(canonical_path(kernel_file)), just_compiled_(just_compiled) {}

// A relative name starts from where the compiler ran, which is most often the kernel's folder or above it.
std::optional<std::string> SourceFiles::find(const std::string& name) const {
  const fs::path home = fs::path(kernel_file_).parent_path();
  std::vector<fs::path> places;
  if (just_compiled_) places.emplace_back(name);
  for (fs::path folder = home; folder.has_relative_path(); folder = folder.parent_path())
    places.push_back(folder / name);
  places.insert(places.end(), {name, home / fs::path(name).filename()});
  const auto found = std::ranges::find_if(places, [](const fs::path& path) { return is_file(path); });
  return found == places.end() ? std::nullopt : std::optional(found->string());
}

std::vector<std::string> SourceFiles::read(const std::string& name) {
  const auto warn = [&](std::string_view problem) {
    warnings_.push_back(fmt::format("{} {}.", printable(name), problem));
    return std::vector<std::string>{};
  };
  const std::optional<std::string> path = find(name);
  if (!path) return warn("was not found, so its lines have no text");
  std::string text;
  try {
    text = read_text_file(*path, kLargestSource);
  } catch (const InputError&) {
    return warn("cannot be read as text, so its lines have none");
  }
  const std::vector<std::string_view> lines = split(text, '\n');
  const std::size_t count = lines.size() - (text.ends_with('\n') ? 1 : 0);
  const auto is_past_the_end = [&](const isa::Statement& statement) {
    return statement.source.line > count && statement.source.file == name;
  };
  if (std::ranges::any_of(kernel_.statements, is_past_the_end))
    return warn("has changed since the kernel was built: it is too short, so its text is left out");
  if (!just_compiled_ && is_newer(*path, kernel_file_))
    warn("is newer than the kernel, so its text may not be that of the lines named");
  return {lines.begin(), lines.end()};
}

std::optional<std::string> SourceFiles::text_of(const isa::SourceLine& line) {
  if (line.line == 0) return std::nullopt;
  if (!lines_.contains(line.file)) lines_[line.file] = read(line.file);
  const std::vector<std::string>& lines = lines_[line.file];
  if (line.line > lines.size()) return std::nullopt;
  std::string text = statement_ending_at(lines, line.line - 1);
  std::ranges::replace(text, '\t', ' ');
  return printable(valid_utf8(text.substr(0, kLongestLine))) + (text.size() > kLongestLine ? "…" : "");
}

}  // namespace fiber::report
