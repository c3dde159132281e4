#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>

namespace fiber {

/// A regular file to read in pieces, so that its start can refuse it before the rest takes memory.
/// A failure is an InputError that names the file and the cause.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  [[nodiscard]] std::uint64_t bytes_left() const { return bytes_left_; }

  /// The next `count` bytes, or all that are left if those are fewer.
  std::string take(std::uint64_t count);

  /// The next `count` bytes, which must be there.
  void read(void* into, std::uint64_t count);

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::string path_;
  std::ifstream stream_;
  std::uint64_t bytes_left_ = 0;
};

}  // namespace fiber
