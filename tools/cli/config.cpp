#include "tools/cli/config.hpp"

#include "models/config/load.hpp"
#include "tools/report/config_report.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::cli {

report::Report config_command(const MachineOptions& options) {
  const std::string bundled = toolchain::data_path("configs");
  return report::config_report(config::load_config(options.config, bundled, options.overrides),
                               config::description_of(options.config, bundled));
}

}  // namespace fiber::cli
