#pragma once

#include <string>

#include "tools/cli/file_uses.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

struct ImportOptions {
  std::string cubin;
  std::string output;
  std::string launch;  ///< the launch file to draft; may be empty
  std::string entry;   ///< the kernel to draft it for; empty: the longest
};

report::Report import_command(const ImportOptions& options, FileUses& files);

}  // namespace fiber::cli
