// The folder that keeps points' results, each in a folder that is named by a hash of its inputs. A file is
// only ever replaced whole, so that any number of sweeps can share it, and be killed, with no locks.
#pragma once

#include <optional>
#include <string>

#include "models/base/error.hpp"
#include "tools/compare/saved_run.hpp"

namespace fiber::sweep {

/// What a sweep shows of one point.
struct Outcome {
  ExitStatus status = ExitStatus::kOk;
  std::string error;
  /// The rest is empty unless the kernel ran to its end.
  std::string result;  ///< its key in the results folder
  std::string kernel;
  std::string config;
  std::string bottleneck;
  compare::Figures figures;
  std::optional<bool> outputs_match;
};

class Results {
 public:
  /// Makes the folder, or throws InputError.
  explicit Results(std::string folder);

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// How the point last ended, if it has. A report that cannot be read counts as none.
  [[nodiscard]] std::optional<Outcome> find(const std::string& key) const;
  /// Quicker, and without a look at what was left.
  [[nodiscard]] bool has(const std::string& key) const;

  [[nodiscard]] Outcome add_report(const std::string& key, const std::string& report) const;
  [[nodiscard]] Outcome add_error(const std::string& key, ExitStatus status, const std::string& error) const;

  /// The point's report, if it passed. A later error, from a lower limit on cycles, does not undo that.
  [[nodiscard]] std::optional<Outcome> find_passed(const std::string& key) const;
  /// So that what is found afterwards is from a new try.
  void forget_failure(const std::string& key) const;

 private:
  [[nodiscard]] std::optional<Outcome> find_report(const std::string& key) const;
  [[nodiscard]] std::string report_file(const std::string& key) const;
  [[nodiscard]] std::string error_file(const std::string& key) const;

  std::string folder_;
};

}  // namespace fiber::sweep
