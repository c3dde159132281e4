#include "tb/program/program.hpp"

#include <stdexcept>

namespace fiber::test {

toolchain::ProcessResult run_fiber(std::vector<std::string> arguments, const std::string& folder) {
  arguments.insert(arguments.begin(), FIBER_PROGRAM);
  return toolchain::run_process(arguments, folder);
}

nlohmann::json report_of(std::vector<std::string> arguments, const std::string& folder) {
  arguments.insert(arguments.end(), {"--json", "-"});
  const toolchain::ProcessResult result = run_fiber(arguments, folder);
  if (result.status > 1)
    throw std::runtime_error("status " + std::to_string(result.status) + ": " + result.err);
  return nlohmann::json::parse(result.out);
}

}  // namespace fiber::test
