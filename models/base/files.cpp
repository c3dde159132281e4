#include "models/base/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "models/base/error.hpp"

namespace fiber {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_in_place(const fs::path& path, std::string_view contents) {
  std::ofstream stream(path, std::ios::binary);
  stream.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  stream.close();
  return stream ? std::error_code{} : last_error();
}

std::error_code write_then_rename(const fs::path& path, std::string_view contents) {
  const fs::path draft = path.parent_path() / fmt::format(".fiber-{}-{}.part", getpid(), gettid());
  std::error_code error = write_in_place(draft, contents);
  if (!error) fs::rename(draft, path, error);
  if (error) unlink(draft.c_str());
  return error;
}

}  // namespace

std::string read_file(const std::string& path, std::uint64_t max_bytes) {
  std::error_code error;
  if (fs::is_other(path, error)) throw InputError({path}, "cannot read it: it is not a regular file");
  const std::uint64_t size = fs::file_size(path, error);
  if (error) throw InputError({path}, "cannot read it: " + error.message());
  if (size > max_bytes) {
    throw InputError({path}, fmt::format("it has {} bytes, and the limit is {}", size, max_bytes));
  }
  std::string contents(size, '\0');
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(contents.data(), static_cast<std::streamsize>(size))) {
    throw InputError({path}, "cannot read it: " + last_error().message());
  }
  return contents;
}

std::string read_text_file(const std::string& path, std::uint64_t max_bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = read_file(path, max_bytes);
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
  std::error_code error;
  // A rename would replace a device or a pipe, such as /dev/null, and not write to it.
  const bool special = fs::is_other(path, error);
  error = special ? write_in_place(path, contents) : write_then_rename(canonical_path(path), contents);
  if (error) throw InputError({path}, "cannot write it: " + error.message());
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
