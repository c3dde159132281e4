// A reader under test, with the execution of what it accepts (docs/fuzzing-readers.md).
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace fiber::fuzz {

using Random = std::mt19937;

/// How far an input got.
enum class Depth : std::uint8_t { kRefused, kFaulted, kPassed };

/// A property that does not hold.
struct Finding : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw Finding(otherwise);
}

class Target {
 public:
  virtual ~Target() = default;

  [[nodiscard]] virtual std::vector<std::string> seeds() const = 0;
  virtual void mutate(std::string& input, Random& random) const = 0;

  /// Throws Finding for any failure but an Error that names its file. The same input gives the same result.
  Depth attempt(const std::string& input);

 private:
  virtual void run(const std::string& input) = 0;
};

/// "fasm", "cubin", "npy", "launch" or "config". Throws InputError for another name.
std::unique_ptr<Target> target_named(const std::string& name);

std::unique_ptr<Target> fasm_target();
std::unique_ptr<Target> cubin_target();
std::unique_ptr<Target> npy_target();
std::unique_ptr<Target> launch_target();
std::unique_ptr<Target> config_target();

/// Without guidance: input i is a seed with a few mutations, all drawn from i. Counts the inputs of each
/// depth. A Finding then holds the input too.
std::map<Depth, unsigned> attempt_seeded(Target& target, unsigned inputs);

}  // namespace fiber::fuzz
