#include "hw/core/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "hw/bits.hpp"

namespace fiber::hw {
namespace {

/// Shared memory gets the least of these sizes that holds its CTAs, or else all that it can have.
unsigned carve_out(unsigned needed, unsigned most) {
  constexpr std::array kKibibytes{8U, 16U, 32U, 64U, 100U, 132U, 164U, 196U};
  const auto* size = std::ranges::lower_bound(kKibibytes, divide_rounding_up(needed, 1024));
  return size == kKibibytes.end() ? most : std::min(most, *size * 1024);
}

}  // namespace

Occupancy occupancy_of(const config::Config& config, const exec::Machine& machine) {
  const exec::Program& program = machine.grid().program;
  const auto refuse = [&](const std::string& cause) {
    return InputError({program.file, program.text.line}, fmt::format("config {} cannot run kernel {}: {}",
                                                                     config.name, program.text.name, cause));
  };
  const unsigned shared_bytes = machine.shared_bytes_per_cta();
  if (shared_bytes > config.shared.bytes) {
    throw refuse(fmt::format("a CTA takes {} bytes of shared memory, and smem.bytes is {}{}", shared_bytes,
                             config.shared.bytes, exec::added_shared_note(machine.grid())));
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
  const unsigned taken = carve_out(ctas * shared_bytes, config.shared.bytes) + config.l1.reserved_bytes;
  return {ctas, config.l1.bytes - std::min(taken, config.l1.bytes)};
}

}  // namespace fiber::hw
