#include "tools/cli/ppa.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "tools/ppa/cost_report.hpp"

namespace fiber::cli {

report::Report ppa_command(const PpaOptions& options) {
  const config::Config config = load_machine(options.machine, kDefaultPpaConfig);
  const config::Chip a100 = load_machine({}, "a100").chip;
  const ppa::MeasureOptions measuring{
      .liberty = options.liberty, .keep = options.keep_folder, .progress = [](const std::string& line) {
        fmt::print(stderr, "ppa: {}\n", line);
      }};
  return ppa::cost_report(ppa::cost_of(config, cosim::rtl_units(config, options.rtl), measuring), config,
                          a100);
}

}  // namespace fiber::cli
