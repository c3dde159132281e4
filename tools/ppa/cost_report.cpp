#include "tools/ppa/cost_report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tools/report/config_report.hpp"
#include "tools/report/table.hpp"

namespace fiber::ppa {
namespace {

using report::Json;

/// As stated by Liu et al., arXiv 2608.19628.
constexpr double kPaperAreaPct = 0.069;
constexpr double kPaperPowerPct = 0.39;
constexpr double kPaperPowerMw = 10.75;
constexpr double kPaperLogicNs = 0.34;
constexpr double kPaperTargetMhz = 2500;

constexpr const char* kNotCounted =
    "wires, the clock tree, placement gaps, paths between units, control without RTL";

/// One SM's even share of the chip.
struct Budget {
  double area_um2;
  double power_mw;

  explicit Budget(const config::Chip& chip)
      : area_um2(chip.die_mm2 * 1e6 / chip.sms), power_mw(chip.power_w * 1e3 / chip.sms) {}

  [[nodiscard]] double area_pct(const Figures& figures) const { return 100 * figures.area_um2 / area_um2; }
  [[nodiscard]] double power_pct(const Figures& figures) const { return 100 * figures.power_mw / power_mw; }
  [[nodiscard]] double paper_area_um2() const { return area_um2 * kPaperAreaPct / 100; }
};

Json json_of(const std::string& name, const Figures& figures, const Budget& budget) {
  return Json()
      .set("name", name)
      .set("area_um2", figures.area_um2)
      .set("fmax_mhz", figures.fmax_mhz)
      .set("power_mw", figures.power_mw)
      .set("area_pct", budget.area_pct(figures))
      .set("power_pct", budget.power_pct(figures));
}

Json json_of(const UnitCost& unit, const Budget& budget) {
  return json_of(unit.name, unit.figures, budget)
      .set("instances", unit.instances)
      .set("cells", unit.instances * unit.measured.cells)
      .set("flip_flops", unit.instances * unit.measured.flip_flops)
      .set("in_paper_scope", unit.in_paper_scope)
      .set("replaced", unit.replaced);
}

Json json_of(const std::optional<Scaling>& by) {
  if (!by) return {};
  return Json()
      .set("area", by->area)
      .set("delay", by->delay)
      .set("energy", by->energy)
      .set("leakage", by->leakage);
}

void fill_json(Json& json, const Cost& cost, const config::Chip& a100) {
  const Budget budget(a100);
  std::vector<Json> units;
  for (const UnitCost& unit : cost.units) units.push_back(json_of(unit, budget));
  std::vector<Json> storage;
  for (const StorageCost& part : cost.storage) {
    storage.push_back(json_of(part.name, part.figures, budget).set("bits", part.entries * part.bits_each));
  }
  json.set("library", cost.library)
      .set("scaled", cost.scaling.has_value())
      .set("scaling", json_of(cost.scaling))
      .set("clock_mhz", cost.clock_mhz)
      .set("activity", kActivity)
      .set("units", units)
      .set("estimated_storage", storage)
      .set("total", json_of("paper's scope", cost.paper_scope, budget))
      .set("full_cost", json_of("full cost", cost.full_cost, budget))
      .set("paper", Json()
                        .set("area_um2", budget.paper_area_um2())
                        .set("power_mw", kPaperPowerMw)
                        .set("area_pct", kPaperAreaPct)
                        .set("power_pct", kPaperPowerPct)
                        .set("logic_ns", kPaperLogicNs)
                        .set("target_mhz", kPaperTargetMhz))
      .set("shares_of", Json().set("die_mm2", a100.die_mm2).set("power_w", a100.power_w).set("sms", a100.sms))
      .set("not_counted", kNotCounted);
}

std::string whole(double number) { return report::grouped(static_cast<std::uint64_t>(std::llround(number))); }

std::vector<std::string> row(const std::string& name, const Figures& figures, const Budget& budget) {
  return {name,
          whole(figures.area_um2),
          fmt::format("{:.3f}%", budget.area_pct(figures)),
          figures.fmax_mhz ? whole(*figures.fmax_mhz) : "",
          fmt::format("{:.2f}", figures.power_mw),
          fmt::format("{:.2f}%", budget.power_pct(figures))};
}

std::string table(const Cost& cost, const Budget& budget) {
  report::Table rows("lrrrrr");
  const auto add_units = [&](bool in_paper_scope) {
    for (const UnitCost& unit : cost.units) {
      if (unit.in_paper_scope != in_paper_scope) continue;
      rows.add(row(fmt::format("  {} x {}{}", unit.instances, unit.name, unit.replaced ? " (your RTL)" : ""),
                   unit.figures, budget));
    }
  };
  rows.add({"", "area um2", "share", "max MHz", "power mW", "share"});
  add_units(true);
  rows.add(row("Ours, in the paper's scope", cost.paper_scope, budget));
  rows.add({"The paper", whole(budget.paper_area_um2()), fmt::format("{}%", kPaperAreaPct),
            whole(1e3 / kPaperLogicNs), fmt::format("{}", kPaperPowerMw),
            fmt::format("{}%", kPaperPowerPct)});
  rows.add({});
  add_units(false);
  for (const StorageCost& part : cost.storage) {
    rows.add(row(fmt::format("  {}, {} x {} bits (estimated)", part.name, part.entries, part.bits_each),
                 part.figures, budget));
  }
  return rows.add(row("Ours, full cost", cost.full_cost, budget)).text();
}

std::string cells_line(const Cost& cost) {
  if (!cost.scaling)
    return fmt::format("Cells: {}, not scaled; the shares hold only if it is a 7 nm library.", cost.library);
  return fmt::format("Cells: {} (180 nm), scaled to 7 nm: area / {}, delay / {}, energy / {}.", cost.library,
                     cost.scaling->area, cost.scaling->delay, cost.scaling->energy);
}

std::string notes(const Cost& cost, const config::Chip& a100) {
  const Budget budget(a100);
  return fmt::format(
      "Shares are of an A100: {} mm2 and {} W over {} SMs, or {} um2 and {} mW for each.\n"
      "Power is at {} MHz and an assumed {} toggles a net a cycle, with no clock gating in the units.\n"
      "Estimated storage has no RTL: it is a flip-flop a bit, clocked for one entry in each subpartition.\n"
      "The paper's area is worked out from its share, and its clock from {} ns of logic (its target is {} "
      "MHz).\n"
      "Not counted yet: {}.\n",
      a100.die_mm2, a100.power_w, a100.sms, whole(budget.area_um2), whole(budget.power_mw), cost.clock_mhz,
      kActivity, kPaperLogicNs, kPaperTargetMhz, kNotCounted);
}

}  // namespace

report::Report cost_report(const Cost& cost, const config::Config& config, const config::Chip& a100) {
  report::Report result{.text = fmt::format("What FIBER adds to one SM of {}\n{}\n\n{}\n{}", config.name,
                                            cells_line(cost), table(cost, Budget(a100)), notes(cost, a100))};
  if (!config.fiber.crossbar) {
    result.text +=
        "Sharing stays inside a subpartition, so there is no arbiter, crossbar or staging. The selector is "
        "the\n"
        "SM-wide one, and overstates its cost.\n";
  }
  result.json.set("config", config.name);
  fill_json(result.json, cost, a100);
  result.json.set("resolved_config", report::resolved_config(config));
  return result;
}

}  // namespace fiber::ppa
