#include "tools/cli/config.hpp"

#include "models/config/load.hpp"
#include "tools/report/config_report.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::cli {

report::Report config_command(const MachineOptions& options, FileUses& files) {
  const config::Config config = load_machine(options, {}, files);
  files.check();
  return report::config_report(config,
                               config::description_of(options.config, toolchain::data_path("configs")));
}

}  // namespace fiber::cli
