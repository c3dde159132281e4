#pragma once

#include <string>

#include "tools/report/report.hpp"

namespace fiber::cli {

struct ImportOptions {
  std::string cubin;
  std::string output;
};

report::Report import_command(const ImportOptions& options);

}  // namespace fiber::cli
