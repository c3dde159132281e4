#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace fiber {

enum class ExitStatus : std::uint8_t { kOk, kCheckFailed, kBadInput, kKernelFault, kMissingProgram };

/// Where in the user's files something is. Line 0 means the whole file; no file means no place.
struct Place {
  std::string file;
  unsigned line = 0;
};

/// A failure to tell the user about. `what()` is the whole message: "file:line: error: cause".
/// Further lines of a cause are indented by two spaces, and the last may start with "hint: ".
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const Place& place, const std::string& cause);

  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

struct InputError : Error {
  InputError(const Place& place, const std::string& cause) : Error(ExitStatus::kBadInput, place, cause) {}
};

struct KernelFault : Error {
  KernelFault(const Place& place, const std::string& cause) : Error(ExitStatus::kKernelFault, place, cause) {}
};

struct MissingProgram : Error {
  explicit MissingProgram(const std::string& cause) : Error(ExitStatus::kMissingProgram, {}, cause) {}
};

}  // namespace fiber
