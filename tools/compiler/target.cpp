#include "tools/compiler/target.hpp"

#include "models/config/config.hpp"

namespace fiber::compiler {

Target target_of(const config::Config& machine) {
  return {.architecture = machine.chip.architecture,
          .wefts_per_subpartition = machine.fiber.wefts,
          .staging_entries = machine.fiber.staging_entries,
          .crossbar = machine.fiber.crossbar};
}

}  // namespace fiber::compiler
