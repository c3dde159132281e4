#include "models/config/keys.hpp"

namespace fiber::config {
namespace {

template <class Enum>
Choice choice(Enum& field, std::vector<std::string_view> names) {
  return {std::move(names), [&field] { return static_cast<unsigned>(field); },
          [&field](unsigned index) { field = static_cast<Enum>(index); }};
}

}  // namespace

std::vector<Key> keys_of(Config& c) {
  return {
      {"chip.architecture", choice(c.chip.architecture, {"sm_80", "sm_90a"}), 0, 0, "", "The SASS that it runs"},
      {"chip.sms", &c.chip.sms, 1, 4096, "SMs", "SMs on the chip"},
      {"chip.clock_mhz", &c.chip.clock_mhz, 1, 20000, "MHz", "SM clock"},
      {"chip.die_mm2", &c.chip.die_mm2, 1, 100000, "mm2", "Die area"},
      {"chip.power_w", &c.chip.power_w, 1, 100000, "W", "Thermal design power"},
      {"scheduler.policy", choice(c.scheduler.policy, {"greedy_youngest", "greedy_oldest", "round_robin"}), 0, 0, "", "Which ready weft issues"},
      {"scheduler.warps", &c.scheduler.warps, 1, 64, "warps", "Warps that a subpartition holds at launch"},
      {"scheduler.ctas", &c.scheduler.ctas, 1, 64, "CTAs", "CTAs that an SM holds"},
      {"tensor.peak_fma", &c.tensor.peak_fma, 1, 1 << 20, "FMA/cycle", "Dense FP16 peak of an SM"},
      {"fiber.enabled", &c.fiber.enabled, 0, 0, "", "Whether the SM has FIBER's units"},
      {"fiber.scheduler.wefts", &c.fiber.wefts, 1, 64, "wefts", "Weft contexts in a subpartition"},
      {"fiber.scheduler.setfibernum_cycles", &c.fiber.setfibernum_cycles, 1, 4096, "cycles", "From the drain to the release"},
      {"fiber.crossbar.latency", &c.fiber.crossbar_latency, 1, 64, "cycles", "From a bank's output to a staging entry"},
      {"fiber.arbiter.starvation_limit", &c.fiber.starvation_limit, 1, 255, "losses", "Losses after which a request books its bank"},
      {"fiber.staging.entries", &c.fiber.staging_entries, 10, 32, "registers", "Staging entries in a subpartition"},
      {"fiber.staging.lookahead", &c.fiber.lookahead, 0, 8, "instructions", "Instructions past the next whose sources are fetched early"},
      {"fiber.bitmap.set_latency", &c.fiber.set_latency, 2, 64, "cycles", "From a set to the first check that sees it"},
  };
}

std::vector<Conflict> conflicts_in(const Config& /*config*/) { return {}; }

}  // namespace fiber::config
