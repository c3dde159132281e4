#include "tools/cli/cosim.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "models/base/text.hpp"
#include "tb/cosim/bench/bench.hpp"
#include "tb/cosim/lockstep.hpp"
#include "tools/cli/child_runs.hpp"
#include "tools/cli/netlist_check.hpp"
#include "tools/cli/rtl_report.hpp"
#include "tools/report/config_report.hpp"
#include "tools/report/table.hpp"
#include "tools/toolchain/cores.hpp"

namespace fiber::cli {
namespace {

using report::Json;
using Corners = std::vector<cosim::Corner>;

bool fully_covered(const cosim::UnitResult& unit, const Corners& corners) {
  return std::ranges::count(corners, 0U, &cosim::Corner::hits) == 0 &&
         (!unit.coverage || unit.coverage->uncovered.empty());
}

Json json_of(const cosim::LineCoverage& coverage) {
  std::vector<Json> uncovered;
  uncovered.reserve(coverage.uncovered.size());
  for (const Place& place : coverage.uncovered)
    uncovered.push_back(Json().set("file", place.file).set("line", place.line));
  return Json()
      .set("lines", coverage.lines)
      .set("covered", coverage.lines - coverage.uncovered.size())
      .set("uncovered", uncovered);
}

Json json_of(const cosim::UnitResult& unit, const Corners& corners) {
  Json hits;
  for (const cosim::Corner& corner : corners) hits.set(corner.name, corner.hits);
  return cli::json_of(unit)
      .set("corners", hits)
      .set("line_coverage", unit.coverage ? json_of(*unit.coverage) : Json());
}

std::string coverage_text(const cosim::UnitResult& unit, const Corners& corners) {
  report::Table table("lrl");
  for (const auto& [name, hits] : corners) {
    table.add({std::string(name), report::grouped(hits), hits == 0 ? "not reached" : ""});
  }
  if (!unit.coverage) return table.text();
  const auto& [lines, uncovered] = *unit.coverage;
  std::string text = lines == 0 ? "  It has no lines to count: all its logic runs in every cycle\n"
                                : fmt::format("  {} of {} lines covered\n", lines - uncovered.size(), lines);
  for (const Place& place : uncovered)
    text += fmt::format("    {}:{}: not reached\n", place.file, place.line);
  return table.text() + text;
}

std::string text_of(const CosimOptions& options, const cosim::UnitResult& unit, const Corners& corners) {
  if (unit.of_netlist) return netlist_text(unit) + (unit.mismatches == 0 ? coverage_text(unit, corners) : "");
  std::string text = fmt::format("\n{}: the RTL {}: {} mismatch{} in {} cycles\n", unit.name,
                                 verdict_of({unit}), report::grouped(unit.mismatches),
                                 unit.mismatches == 1 ? "" : "es", report::grouped(unit.cycles_compared));
  for (const std::string& line : users_lines(unit, "the bench")) text += fmt::format("  {}\n", line);
  if (unit.mismatches == 0) return text + coverage_text(unit, corners);
  const Cycle cycles = unit.first_mismatches.back().cycle + 1;
  std::vector<std::string> lines = mismatch_lines(unit);
  // A bench of one unit refuses RTL for another.
  std::vector<std::string> rtl;
  if (!unit.users_file.empty()) rtl.push_back(unit.name + "=" + unit.users_file);
  lines.push_back(replay_line(
      {"cosim", unit.name, "--seed", std::to_string(options.seed), "--cycles", std::to_string(cycles)},
      options.machine, rtl, options.exact && !rtl.empty()));
  return fmt::format("{}  {}\n", text, join(lines, "\n  "));
}

/// The corners that each unit's bench reached; none for one that an illegal answer ended.
std::vector<Corners> run_benches(const std::vector<cosim::RtlUnit>& units, const cosim::Bench& bench,
                                 std::size_t jobs) {
  std::vector<Corners> corners(units.size());
  for_each_in_parallel(units.size(), jobs, [&](std::size_t index) {
    fmt::print(stderr, "Running the {}'s bench\n", units[index].name);
    try {
      corners[index] = cosim::run_bench(units[index].name, bench);
    } catch (const cosim::IllegalAnswer&) {
      return;  // the unit's result tells of it
    }
  });
  return corners;
}

std::vector<cosim::RtlUnit> chosen_units(const CosimOptions& options, const config::Config& config,
                                         FileUses& files) {
  std::vector<cosim::RtlUnit> units = load_rtl(config, options.rtl, files);
  if (options.unit.empty()) return units;
  const cosim::RtlUnit& unit = cosim::unit_named(units, options.unit);
  if (!options.rtl.empty() && !unit.replaced)
    throw InputError({}, fmt::format("--rtl does not name the {}, which alone would run", options.unit));
  return {unit};
}

}  // namespace

report::Report cosim_command(const CosimOptions& options, FileUses& files) {
  const config::Config config = load_machine(options.machine, kDefaultCosimConfig, files);
  const std::vector<cosim::RtlUnit> units = chosen_units(options, config, files);
  files.writes(options.vcd_file);
  files.check();

  // A user's RTL still drives, under its contract, and its netlist follows it.
  std::optional<NetlistCheck> netlists;
  if (options.netlist) netlists.emplace(config, units, options.liberty, files);
  const bool counts_lines = !options.no_coverage && !netlists;
  cosim::Lockstep lockstep(
      config, units,
      {.vcd_path = options.vcd_file,
       .exact = options.exact,
       .coverage = counts_lines,
       .ours_follow = !netlists,
       .in_background = 2 * units.size() <= toolchain::usable_cores() && options.jobs != 1,
       .observer = netlists ? &netlists->twins() : nullptr});
  const cosim::Bench bench{
      .config = config, .twins = lockstep, .seed = options.seed, .cycles = options.cycles};
  // With a thread for every unit, the system shares out the cores, and none waits for the slowest to start.
  const std::size_t jobs = options.jobs != 0 ? options.jobs : units.size();
  const std::vector<Corners> corners = run_benches(units, bench, options.vcd_file.empty() ? jobs : 1);
  const std::vector<cosim::UnitResult> results =
      netlists ? netlists->finish(lockstep.finish()) : lockstep.finish();

  report::Report report;
  report.text = fmt::format("Random benches on {}, seed {}, with the corner cases{} that they reached\n",
                            config.name, options.seed, counts_lines ? " and lines" : "");
  if (netlists) {
    report.text += fmt::format("The units are mapped to {}\n", netlists->library());
    report.json.set("library", netlists->library());
  }
  std::vector<Json> items;
  std::vector<std::string> uncovered;
  for (const cosim::UnitResult& unit : results) {
    const Corners& reached = corners[items.size()];
    items.push_back(json_of(unit, reached));
    report.text += text_of(options, unit, reached);
    if (unit.mismatches != 0) report.status = ExitStatus::kCheckFailed;
    if (!fully_covered(unit, reached)) uncovered.push_back(unit.name);
  }
  if (options.require_coverage && !uncovered.empty()) {
    report.text += fmt::format("\nCoverage is INCOMPLETE: {}\n", join(uncovered, ", "));
    report.status = ExitStatus::kCheckFailed;
  }
  report.json.set("config", config.name).set("seed", options.seed).set("units", items);
  report.json.set("resolved_config", report::resolved_config(config));
  return report;
}

}  // namespace fiber::cli
