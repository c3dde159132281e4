#pragma once

#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "tools/toolchain/folders.hpp"

namespace fiber::cosim {

/// One VCD file of many twins. Each writes a part of its own, and the parts are merged at the end.
class Waveform {
 public:
  explicit Waveform(std::string path) : path_(std::move(path)) {}

  /// Returns the path of a new part, whose signals go under `scope`.
  std::string add_part(std::string scope);

  /// Replaces the file in one step. The parts must be closed.
  void write() const;

 private:
  void merge_into(std::ostream& out) const;

  std::string path_;
  toolchain::TemporaryFolder parts_;
  std::vector<std::string> scopes_;
};

}  // namespace fiber::cosim
