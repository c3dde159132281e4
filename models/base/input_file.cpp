#include "models/base/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "models/base/error.hpp"

namespace fiber {

InputFile::InputFile(const std::string& path) : path_(path) {
  namespace fs = std::filesystem;
  std::error_code error;
  // Opening a pipe would wait for its writer, and a device may have no end.
  if (fs::is_other(path, error)) fail("it is a pipe or a device, not a regular file");
  bytes_left_ = fs::file_size(path, error);
  if (error) {
    std::error_code no_link;
    const std::string target = fs::read_symlink(path, no_link);
    fail(error.message() + (no_link ? "" : " (it is a link to " + target + ")"));
  }
  stream_.open(path, std::ios::binary);
  if (!stream_) fail(std::generic_category().message(errno));
}

std::string InputFile::take(std::uint64_t count) {
  std::string bytes(std::min(count, bytes_left_), '\0');
  read(bytes.data(), bytes.size());
  return bytes;
}

void InputFile::read(void* into, std::uint64_t count) {
  if (!stream_.read(static_cast<char*>(into), static_cast<std::streamsize>(count)))
    fail(stream_.eof() ? "it has become shorter since it was opened"
                       : std::generic_category().message(errno));
  bytes_left_ -= count;
}

void InputFile::fail(const std::string& cause) const {
  throw InputError({path_}, "cannot read it: " + cause);
}

}  // namespace fiber
