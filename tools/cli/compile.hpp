#pragma once

#include <string>
#include <vector>

#include "tools/cli/machine.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

struct CompileOptions {
  std::string source;
  std::string output;
  MachineOptions machine;
  std::vector<std::string> definitions;  ///< each NAME or NAME=VALUE
  bool no_placement = false;
  bool control_bits_only = false;
};

report::Report compile_command(const CompileOptions& options, FileUses& files);

}  // namespace fiber::cli
