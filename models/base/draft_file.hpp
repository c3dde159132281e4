// Where an output is written before it takes its name.
#pragma once

#include <cstddef>
#include <string>

namespace fiber {

/// The name of a hidden file beside `target` that is gone afterwards, unless it has been renamed.
class DraftFile {
 public:
  explicit DraftFile(const std::string& target);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::size_t slot_;  ///< where the signal handler finds it
};

/// For a program's `main`. A signal that ends the program then removes the drafts first, and a write past the
/// limit on file sizes is an error like a full disk.
void remove_drafts_on_signals();

}  // namespace fiber
