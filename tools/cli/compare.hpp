#pragma once

#include <string>

#include "tools/cli/file_uses.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

/// Each is a run's report, or the folder of a sweep's result.
struct CompareOptions {
  std::string a;
  std::string b;
};

report::Report compare_command(const CompareOptions& options, FileUses& files);

}  // namespace fiber::cli
