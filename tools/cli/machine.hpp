// The options that choose a machine, which several commands take.
#pragma once

#include <string>
#include <vector>

#include "models/config/config.hpp"

namespace fiber::cli {

struct MachineOptions {
  std::string config;                  ///< a bundled name or a file; empty: the command's default
  std::vector<std::string> overrides;  ///< each KEY=VALUE
};

config::Config load_machine(const MachineOptions& options, const std::string& default_name);

}  // namespace fiber::cli
