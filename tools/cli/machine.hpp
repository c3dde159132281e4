// The options that choose a machine, which several commands take.
#pragma once

#include <string>
#include <vector>

#include "models/config/config.hpp"
#include "tb/cosim/units.hpp"
#include "tools/cli/file_uses.hpp"

namespace fiber::cli {

struct MachineOptions {
  std::string config;                  ///< a bundled name or a file; empty: the command's default
  std::vector<std::string> overrides;  ///< each KEY=VALUE
};

config::Config load_machine(const MachineOptions& options, const std::string& default_name, FileUses& files);

/// The machine's RTL, after the replacements, each UNIT=FILE.
std::vector<cosim::RtlUnit> load_rtl(const config::Config& config,
                                     const std::vector<std::string>& replacements, FileUses& files);

}  // namespace fiber::cli
