#pragma once

#include <string>
#include <vector>

#include "tools/toolchain/folders.hpp"

namespace fiber::cosim {

/// One VCD file of many twins. Each writes a part of its own, and the parts are merged at the end.
class Waveform {
 public:
  /// Throws InputError now if the file cannot be written.
  explicit Waveform(std::string path);
  ~Waveform();
  Waveform(const Waveform&) = delete;
  Waveform& operator=(const Waveform&) = delete;

  /// Returns the path of a new part, whose signals go under `scope`.
  std::string add_part(std::string scope);

  /// Replaces the file in one step. The parts must be closed.
  void write() const;

 private:
  [[nodiscard]] std::string draft_path() const { return path_ + ".partial"; }

  std::string path_;
  toolchain::TemporaryFolder parts_;
  std::vector<std::string> scopes_;
};

}  // namespace fiber::cosim
