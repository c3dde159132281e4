// The text of the source lines that a kernel names (docs/seeing.md#source-lines).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::report {

/// Reads each file when it is first asked for. One that cannot be read is no error.
class SourceFiles {
 public:
  /// `kernel_file` is the listing, cubin or CUDA source that `kernel` came from. `kernel` must outlive this.
  SourceFiles(const isa::KernelText& kernel, const std::string& kernel_file, bool just_compiled);

  /// Without its indentation, and cut if it is long. Nothing if the file is missing or cannot be the same.
  std::optional<std::string> text_of(const isa::SourceLine& line);

  /// A sentence for each file so far whose text is missing or in doubt.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  std::vector<std::string> read(const std::string& name);

  const isa::KernelText& kernel_;
  std::string kernel_file_;
  bool just_compiled_;
  std::map<std::string, std::vector<std::string>> lines_;
  std::vector<std::string> warnings_;
};

}  // namespace fiber::report
