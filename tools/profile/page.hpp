#pragma once

#include <string>

#include "tools/profile/profile.hpp"
#include "tools/report/run_report.hpp"

namespace fiber::profile {

/// One self-contained HTML page about a timed run. The files in script/ draw it from the data that this puts
/// in.
std::string run_page(const report::RunResult& run, const Profile& profile);

}  // namespace fiber::profile
