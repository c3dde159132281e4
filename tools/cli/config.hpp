#pragma once

#include "tools/cli/machine.hpp"
#include "tools/report/report.hpp"

namespace fiber::cli {

report::Report config_command(const MachineOptions& options, FileUses& files);

}  // namespace fiber::cli
