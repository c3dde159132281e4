#include "hw/simulate.hpp"

#include "hw/fresh_context.hpp"
#include "hw/memory/l2.hpp"
#include "hw/sm.hpp"
#include "models/exec/functional.hpp"

// The SystemC library refers to sc_main even in a program that has a main of its own.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }

namespace fiber::hw {
namespace {

SimulationResult time_busiest_sm(const config::Config& config, exec::Grid& grid,
                                 const SimulationOptions& options) {
  const FreshContext context;
  L2 l2("l2", config);
  Sm sm("sm", config, grid, options);
  sm.memory.bind(l2.socket);
  sc_core::sc_start();
  return sm.result();
}

}  // namespace

SimulationResult simulate(const config::Config& config, exec::Grid& grid, const SimulationOptions& options) {
  const SimulationResult result = time_busiest_sm(config, grid, options);
  if (result.timed_ctas < grid.ctas.count()) {
    const auto on_another_sm = [sms = config.chip.sms](std::uint64_t cta) { return cta % sms != 0; };
    exec::run_functional(grid, {.max_weft_instructions = options.max_cycles, .wanted = on_another_sm});
  }
  return result;
}

}  // namespace fiber::hw
