#pragma once

#include <string>

#include "tools/cli/file_uses.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

struct ImportOptions {
  std::string cubin;
  std::string output;
};

report::Report import_command(const ImportOptions& options, FileUses& files);

}  // namespace fiber::cli
