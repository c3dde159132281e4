#pragma once

#include <string>
#include <vector>

#include "tools/cli/machine.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

inline constexpr const char* kDefaultPpaConfig = "a100-fiber";

struct PpaOptions {
  MachineOptions machine;
  std::vector<std::string> rtl;  ///< each UNIT=FILE
  std::string liberty;
  std::string keep_folder;
};

report::Report ppa_command(const PpaOptions& options, FileUses& files);

}  // namespace fiber::cli
