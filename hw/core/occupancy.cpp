#include "hw/core/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hw/bits.hpp"

namespace fiber::hw {

Occupancy occupancy_of(const config::Config& config, const exec::Machine& machine) {
  const exec::Program& program = machine.grid().program;
  const auto refuse = [&](const std::string& cause) {
    return InputError({program.file, program.text.line}, fmt::format("config {} cannot run kernel {}: {}",
                                                                     config.name, program.text.name, cause));
  };
  const unsigned shared_bytes = machine.shared_bytes_per_cta();
  if (shared_bytes > config.shared.bytes) {
    throw refuse(fmt::format("a CTA takes {} bytes of shared memory, and smem.bytes is {}", shared_bytes,
                             config.shared.bytes));
  }
  const unsigned by_registers = kRegistersPerSubpartition / std::max(machine.registers_per_weft(), 1U);
  const unsigned warps = kSubpartitions * std::min(config.scheduler.warps, by_registers);
  if (machine.wefts_per_cta() > warps) {
    throw refuse(fmt::format("a CTA has {} warps, and with {} registers each the SM holds {}",
                             machine.wefts_per_cta(), machine.registers_per_weft(), warps));
  }
  unsigned ctas = std::min({config.scheduler.ctas, warps / machine.wefts_per_cta(),
                            config.shared.bytes / std::max(shared_bytes, 1U)});
  if (program.uses_fiber) ctas = 1;
  return {ctas, config.l1.bytes - ctas * shared_bytes};
}

}  // namespace fiber::hw
