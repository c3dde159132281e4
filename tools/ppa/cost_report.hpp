#pragma once

#include "models/config/config.hpp"
#include "tools/ppa/cost.hpp"
#include "tools/report/report.hpp"

namespace fiber::ppa {

/// Shares are of `a100`, whatever the config, since the paper's are.
report::Report cost_report(const Cost& cost, const config::Config& config, const config::Chip& a100);

}  // namespace fiber::ppa
