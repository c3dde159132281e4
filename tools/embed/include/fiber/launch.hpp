// A kernel with its buffers and its machine: see docs/embedding.md.
//
// The headers of this folder are the library's whole interface. They are C++17, include nothing else of
// fiber's, and only ever gain names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#ifndef FIBER_DATA_FOLDER
#error "link the CMake target fiber::fiber, or define FIBER_DATA_FOLDER as \"PREFIX/share/fiber\""
#endif

namespace fiber::embed {

/// `what()` is the message that the program would print: "file:line: error: cause".
class Error : public std::runtime_error {
 public:
  /// The values are the program's exit statuses.
  enum class Kind { kBadInput = 2, kKernelFault = 3, kMissingProgram = 4 };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Each is like an option of `fiber run`.
struct Options {
  std::string config;                  ///< --config; empty: the one that fits the kernel
  std::vector<std::string> overrides;  ///< --set, each KEY=VALUE
  std::string kernel;                  ///< --kernel: a listing or a cubin; empty: the launch file's
  std::uint64_t max_cycles = 0;        ///< --max-cycles; 0: no limit
};

/// A view of one of the launch's buffers.
struct Buffer {
  std::string name;
  std::string dtype;  ///< as in the launch file
  std::vector<std::uint64_t> shape;
  std::uint64_t address = 0;     ///< in the kernel, and on an SM's socket
  std::uint8_t* data = nullptr;  ///< to read and to write; good until the next `Launch::run`
  std::size_t bytes = 0;
};

/// What one timed SM counted.
struct Result {
  std::uint64_t cycles = 0;
  std::uint64_t ctas = 0;  ///< that it ran
  /// By their keys in the report of `fiber run`: "warp_instructions", "stalls.barrier", "fiber.remote_reads".
  std::map<std::string, std::uint64_t> counters;
};

/// Holds the data. Every run starts from the buffers as they are, and leaves its outputs in them.
/// Every failure is an Error.
class Launch {
 public:
  /// `launch` is a launch file, its folder, or a bundled workload's name. Bundled workloads and configs are
  /// those of `data_folder`.
  explicit Launch(const std::string& launch, const Options& options = {},
                  const std::string& data_folder = FIBER_DATA_FOLDER);
  Launch(Launch&& other) noexcept;
  Launch& operator=(Launch&& other) noexcept;
  ~Launch();

  [[nodiscard]] std::string config_name() const;
  [[nodiscard]] unsigned clock_mhz() const;
  [[nodiscard]] std::uint64_t ctas() const;

  /// In the launch file's order.
  [[nodiscard]] std::vector<Buffer> buffers();
  [[nodiscard]] Buffer buffer(const std::string& name);

  /// Times it as `fiber run` does, on fiber's own L2 and DRAM, in a SystemC context of its own.
  Result run();
  /// Computes the outputs alone.
  void run_functional();

  /// For each buffer with an `expect`, how many elements are now outside its tolerance.
  [[nodiscard]] std::map<std::string, std::uint64_t> mismatches() const;

 private:
  friend class Sm;
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace fiber::embed
