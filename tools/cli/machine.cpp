#include "tools/cli/machine.hpp"

#include "models/config/load.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::cli {

config::Config load_machine(const MachineOptions& options, const std::string& default_name) {
  return config::load_config(options.config.empty() ? default_name : options.config,
                             toolchain::data_path("configs"), options.overrides);
}

}  // namespace fiber::cli
