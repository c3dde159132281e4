#pragma once

#include <string>

#include "models/config/config.hpp"
#include "tools/report/report.hpp"

namespace fiber::report {

/// Every key with its value, unit, meaning and source.
Report config_report(const config::Config& config, const std::string& description);

/// An object of every key and its value, for the `resolved_config` of a report.
Json resolved_config(const config::Config& config);

}  // namespace fiber::report
