// Runs the built program as a user does.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tools/toolchain/process.hpp"

namespace fiber::test {

toolchain::ProcessResult run_fiber(std::vector<std::string> arguments, const std::string& folder = {});

/// What it prints with `--json -`. Throws, with its standard error, if it makes no report.
nlohmann::json report_of(std::vector<std::string> arguments, const std::string& folder = {});

}  // namespace fiber::test
