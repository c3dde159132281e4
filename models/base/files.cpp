#include "models/base/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "models/base/draft_file.hpp"
#include "models/base/error.hpp"
#include "models/base/input_file.hpp"

namespace fiber {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

/// A device, a pipe or an open descriptor: a rename would replace it, or the file behind it.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

[[noreturn]] void cannot_write(const std::string& path, std::error_code error) {
  throw InputError({path}, "cannot write it: " + error.message());
}

void write_stream(std::ofstream stream, const std::string& path, const WriteContents& write) {
  if (!stream) cannot_write(path, last_error());
  write(stream);
  stream.close();
  if (!stream) cannot_write(path, last_error());
}

}  // namespace

std::string read_file(const std::string& path, std::uint64_t max_bytes) {
  InputFile file(path);
  if (file.bytes_left() > max_bytes) {
    throw InputError({path},
                     fmt::format("it has {} bytes, and the limit is {}", file.bytes_left(), max_bytes));
  }
  return file.take(file.bytes_left());
}

std::string read_text_file(const std::string& path, std::uint64_t max_bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = read_file(path, max_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError({path}, "it is in UTF-16 or UTF-32\n  hint: save it as UTF-8");
  if (text.find('\0') != std::string::npos) {
    throw InputError({path}, "it is not UTF-8 text: it has zero bytes, as binary and UTF-16 files do");
  }
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    throw InputError({path}, "its lines end with CR alone, where LF or CRLF is needed");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

void write_file(const std::string& path, std::string_view contents) {
  write_file(path, [contents](std::ostream& out) { out << contents; });
}

void write_file(const std::string& path, const WriteContents& write) {
  if (is_stream(path)) return write_stream(std::ofstream(path, std::ios::app), path, write);
  const fs::path target = canonical_path(path);
  const DraftFile draft(target);
  write_stream(std::ofstream(draft.path()), path, write);
  std::error_code error;
  if (const fs::file_status old = fs::status(target, error); fs::is_regular_file(old))
    fs::permissions(draft.path(), old.permissions(), error);
  fs::rename(draft.path(), target, error);
  if (error) cannot_write(path, error);
}

void require_writable(const std::string& path) {
  if (is_stream(path)) return;
  if (is_folder(path)) cannot_write(path, std::make_error_code(std::errc::is_a_directory));
  const DraftFile draft(canonical_path(path));
  if (!std::ofstream(draft.path())) cannot_write(path, last_error());
}

bool would_replace(const std::string& output, const std::string& other) {
  return !is_stream(output) && !is_stream(other) && canonical_path(output) == canonical_path(other);
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError({path}, "cannot make this folder: " + error.message());
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

std::string path_beside(const std::string& file, const std::string& path) {
  return fs::path(file).parent_path() / path;
}

std::string canonical_path(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw InputError({path}, "cannot follow this path: " + error.message());
  return canonical;
}

std::string stem_of(const std::string& path) { return fs::path(path).stem(); }

}  // namespace fiber
