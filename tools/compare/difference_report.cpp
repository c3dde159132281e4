#include <fmt/core.h>

#include <cmath>

#include "tools/compare/difference.hpp"
#include "tools/report/table.hpp"

namespace fiber::compare {
namespace {

using report::Json;
using Cells = std::vector<std::string>;

constexpr std::size_t kPlacesShown = 10;
constexpr double kLeastUnitChange = 1;  ///< in points of percentage

std::optional<double> change_pct(const Change<double>& change) {
  if (!change.a || !change.b || *change.a == 0) return std::nullopt;
  return 100 * delta_of(change) / *change.a;
}

Json json_of(const Change<double>& change, Json entry) {
  entry.set("a", change.a ? json_of_figure(*change.a) : Json());
  entry.set("b", change.b ? json_of_figure(*change.b) : Json());
  entry.set("change", change.a && change.b ? json_of_figure(delta_of(change)) : Json());
  return entry.set("change_pct", change_pct(change));
}

Json json_of(const Change<double>& change) { return json_of(change, Json().set("key", change.key)); }

Json json_of(const Change<std::string>& change) {
  return Json()
      .set("key", change.key)
      .set("a", change.a ? json_of_setting(*change.a) : Json())
      .set("b", change.b ? json_of_setting(*change.b) : Json());
}

template <class Value>
Json json_of(const std::vector<Change<Value>>& changes) {
  std::vector<Json> entries;
  for (const Change<Value>& change : changes) entries.push_back(json_of(change));
  return entries;
}

/// `key` names the place; with none, it is one instruction.
Json json_of(const std::vector<PlaceChange>& places, const char* key) {
  std::vector<Json> entries;
  for (const PlaceChange& place : places) {
    const SavedInstruction& at = *place.instruction;
    const Json entry = key != nullptr
                           ? Json().set(key, place.warp_cycles.key)
                           : Json().set("offset", at.offset).set("line", at.line).set("text", at.text);
    entries.push_back(json_of(place.warp_cycles, entry).set("mostly", place.mostly));
  }
  return entries;
}

Json json_of(const SavedRun& run) {
  Json json = Json().set("file", run.file);
  for (const char* fact : {"version", "launch", "kernel", "kernel_sha256", "config"})
    json.set(fact, run.facts.at(fact));
  return json.set("outputs_match", run.outputs_match)
      .set("bottleneck", run.bottleneck.empty() ? Json() : Json(run.bottleneck));
}

std::string shown(std::optional<double> figure) {
  if (!figure) return "-";
  const double size = std::abs(*figure);
  if (std::trunc(size) != size || size >= 0x1p63) return fmt::format("{:.6g}", *figure);
  return (*figure < 0 ? "-" : "") + report::grouped(static_cast<std::uint64_t>(size));
}

Cells cells_of(const std::string& name, const Change<double>& change) {
  const std::optional<double> percent = change_pct(change);
  return {report::printable(name), shown(change.a), shown(change.b),
          (delta_of(change) > 0 ? "+" : "") + shown(delta_of(change)),
          percent ? fmt::format("{:+.1f}%", *percent) : ""};
}

std::string section(const std::string& title, const std::vector<Change<std::string>>& changes) {
  if (changes.empty()) return "";
  report::Table table("lll");
  table.add({"", "A", "B"});
  for (const auto& [key, a, b] : changes) {
    const std::size_t most = key == "kernel_sha256" ? 12 : std::string::npos;
    table.add({report::printable(key), report::printable(a.value_or("-").substr(0, most)),
               report::printable(b.value_or("-").substr(0, most))});
  }
  return "\n" + title + "\n" + table.text();
}

std::string section(const std::string& title, const std::vector<Change<double>>& changes) {
  if (changes.empty()) return "";
  report::Table table("lrrrr");
  table.add({"", "A", "B", "change"});
  for (const Change<double>& change : changes) table.add(cells_of(change.key, change));
  return "\n" + title + "\n" + table.text();
}

std::string section(const std::string& title, const std::vector<PlaceChange>& places, bool by_instruction) {
  if (places.empty()) return "";
  report::Table table("lrrrrl");
  table.add({"", "A", "B", "change", "", "mostly"});
  for (std::size_t i = 0; i < std::min(places.size(), kPlacesShown); ++i) {
    const SavedInstruction& at = *places[i].instruction;
    const Change<double>& change = places[i].warp_cycles;
    Cells cells = cells_of(by_instruction ? fmt::format("{}: {}", at.line, at.text) : change.key, change);
    cells.push_back(report::printable(places[i].mostly));
    table.add(cells);
  }
  const std::string more =
      places.size() > kPlacesShown ? fmt::format("  and {} more\n", places.size() - kPlacesShown) : "";
  return "\n" + title + ", in warp-cycles\n" + table.text() + more;
}

std::string units_section(const std::vector<Change<double>>& units) {
  if (units.empty() || std::abs(delta_of(units.front())) < kLeastUnitChange) return "";
  report::Table table("lrrr");
  table.add({"", "A", "B", "change"});
  for (const Change<double>& unit : units) {
    if (std::abs(delta_of(unit)) < kLeastUnitChange) break;
    table.add({report::printable(unit.key), fmt::format("{:.1f}%", unit.a.value_or(0)),
               fmt::format("{:.1f}%", unit.b.value_or(0)), fmt::format("{:+.1f}", delta_of(unit))});
  }
  return "\nUnits, in busy cycles\n" + table.text();
}

std::string verdict(const Change<double>& cycles) {
  if (!cycles.a || !cycles.b) {
    return fmt::format("{} no timing, so there are no cycles to compare",
                       cycles.a ? "B has" : (cycles.b ? "A has" : "A and B have"));
  }
  if (cycles.a == cycles.b) return fmt::format("Both take {} cycles", shown(cycles.a));
  return fmt::format("B takes {} cycles and A {}: {:+.2f}%, a speed-up of {:.3f}", shown(cycles.b),
                     shown(cycles.a), change_pct(cycles).value_or(0), *cycles.a / *cycles.b);
}

std::string heading(char side, const SavedRun& run) {
  return fmt::format("{}: {}, {} on {}{}{}\n", side, report::printable(run.file),
                     report::printable(run.facts.at("kernel")), report::printable(run.facts.at("config")),
                     run.bottleneck.empty() ? "" : ", limited by " + report::printable(run.bottleneck),
                     run.outputs_match.value_or(true) ? "" : ", with WRONG outputs");
}

bool same_version(const Difference& difference) {
  return difference.a.facts.at("version") == difference.b.facts.at("version");
}

std::string text_of(const Difference& difference) {
  const std::string moved = section("Stalls, in warp-cycles", difference.stalls) +
                            units_section(difference.units) + section("Counters", difference.counters) +
                            section("Source lines", difference.lines, false) +
                            (difference.same_kernel ? section("Instructions", difference.instructions, true)
                                                    : section("Opcodes", difference.opcodes, false));
  return fmt::format("{}{}\n{}.\n{}; {}; {}.\n{}{}{}", heading('A', difference.a), heading('B', difference.b),
                     verdict(difference.cycles),
                     difference.same_kernel ? "The same kernel" : "Different kernels",
                     difference.config.empty() ? "the same config values" : "different config values",
                     same_version(difference) ? "the same version of fiber" : "different versions of fiber",
                     section("What was run", difference.facts), section("Config values", difference.config),
                     moved.empty() ? "\nNo counter or stall moved.\n" : moved);
}

}  // namespace

report::Report difference_report(const Difference& difference) {
  const Change<double>& cycles = difference.cycles;
  report::Report report{.text = text_of(difference)};
  report.json.set("a", json_of(difference.a))
      .set("b", json_of(difference.b))
      .set("same_kernel", difference.same_kernel)
      .set("same_version", same_version(difference))
      .set("cycles", json_of(cycles, Json()))
      .set("speedup", cycles.a && cycles.b ? Json(*cycles.a / *cycles.b) : Json())
      .set("config", json_of(difference.config))
      .set("stalls", json_of(difference.stalls))
      .set("units", json_of(difference.units))
      .set("counters", json_of(difference.counters))
      .set("instructions", json_of(difference.instructions, nullptr))
      .set("lines", json_of(difference.lines, "source"))
      .set("opcodes", json_of(difference.opcodes, "opcode"));
  return report;
}

}  // namespace fiber::compare
