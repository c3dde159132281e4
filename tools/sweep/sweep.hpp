// A sweep file (docs/sweeps.md), and the points that it makes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fiber::sweep {

/// As the sweep file has it, and as `fiber run` is given it.
struct Named {
  std::string name;
  std::string argument;
};

struct Point {
  Named launch;
  Named config;                          ///< empty: the kernel's default
  std::vector<std::string> settings;     ///< a KEY=VALUE for each of the sweep's `set_keys`
  std::vector<std::string> definitions;  ///< likewise for its `macros`

  /// For a message.
  [[nodiscard]] std::string title() const;
};

struct Sweep {
  std::string file;
  std::uint64_t max_cycles = 100'000'000;
  std::vector<std::string> set_keys;
  std::vector<std::string> macros;
  std::vector<Point> points;
};

/// Refuses a launch that cannot be read, and a value that gives no machine. One that is wrong only beside
/// some other values is left to fail its points. Throws InputError.
Sweep read_sweep(const std::string& path);

/// `config` itself, or if it is empty all that may be a kernel's default.
std::vector<std::string> possible_configs(const std::string& config);

}  // namespace fiber::sweep
