#include "tools/cli/machine.hpp"

#include "models/config/load.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::cli {

config::Config load_machine(const MachineOptions& options, const std::string& default_name, FileUses& files) {
  const std::string& name = options.config.empty() ? default_name : options.config;
  std::vector<std::string> read;
  config::Config config =
      config::load_config(name, toolchain::data_path("configs"), options.overrides, &read);
  for (const std::string& file : read) files.reads(file);
  return config;
}

std::vector<cosim::RtlUnit> load_rtl(const config::Config& config,
                                     const std::vector<std::string>& replacements, FileUses& files) {
  std::vector<cosim::RtlUnit> units = cosim::rtl_units(config, replacements);
  for (const cosim::RtlUnit& unit : units) {
    for (const std::string& source : unit.sources) files.reads(source);
    for (const std::string& source : unit.contract) files.reads(source);
  }
  return units;
}

}  // namespace fiber::cli
