#pragma once

#include <string>
#include <vector>

namespace fiber::cli {

/// The user's files that a command reads and writes. The command lists them, and checks them before its work.
class FileUses {
 public:
  void reads(const std::string& path) { inputs_.push_back(path); }
  /// An empty path is an output that was not asked for.
  void writes(const std::string& path);

  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }

  /// Throws InputError if an output cannot be written, or would replace an input or another output.
  void check() const;

 private:
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
};

}  // namespace fiber::cli
