// Finds all that each point of a sweep depends on, and runs it.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/file_uses.hpp"
#include "tools/sweep/fingerprints.hpp"
#include "tools/sweep/results.hpp"
#include "tools/sweep/sweep.hpp"

namespace fiber::cli {

class SweepPoints {
 public:
  /// Throws MissingProgram if a kernel needs nvcc to name its headers.
  SweepPoints(const sweep::Sweep& sweep, std::size_t jobs, FileUses& files);

  /// A hash of the point's inputs, this program among them.
  [[nodiscard]] const std::string& key(std::size_t index) const { return keys_[index]; }

  /// Stores the outcome, unless it may be of other inputs than the key's. Threads may call it at once.
  sweep::Outcome run(std::size_t index, const sweep::Results& results);

 private:
  /// What the points of one launch, config and set of macros read.
  struct Inputs {
    const sweep::Point& point;
    std::vector<std::string> files;
    std::string fingerprint;
    std::string environment;
    std::string error;  ///< why the files cannot all be named
  };

  const sweep::Sweep& sweep_;
  sweep::Fingerprints fingerprints_;
  std::vector<Inputs> inputs_;
  std::vector<std::size_t> inputs_of_point_;
  std::vector<std::string> keys_;
};

}  // namespace fiber::cli
