#pragma once

#include "tools/report/report.hpp"

namespace fiber::cli {

report::Report list_command();

}  // namespace fiber::cli
