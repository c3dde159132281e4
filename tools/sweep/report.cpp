#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/base/text.hpp"
#include "tools/report/table.hpp"
#include "tools/sweep/views.hpp"

namespace fiber::sweep {
namespace {

using report::Json;
using report::printable;

constexpr std::size_t kErrorsShown = 8;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const std::vector<std::string>& keys, const std::vector<std::string>& settings) {
  Json values;
  for (std::size_t i = 0; i < keys.size(); ++i)
    values.set(keys[i], compare::json_of_setting(value_in(settings[i])));
  return values;
}

Json json_of(const Sweep& sweep, const Point& point, const Outcome& outcome) {
  Json row;
  row.set("launch", point.launch.name)
      .set("config", text_or_null(point.config.name.empty() ? outcome.config : point.config.name))
      .set("defines", json_of(sweep.macros, point.definitions))
      .set("set", json_of(sweep.set_keys, point.settings))
      .set("kernel", text_or_null(outcome.kernel))
      .set("status", static_cast<int>(outcome.status))
      .set("error", text_or_null(outcome.error))
      .set("result", text_or_null(outcome.result))
      .set("outputs_match", outcome.outputs_match)
      .set("bottleneck", text_or_null(outcome.bottleneck))
      .set("cycles", Json());
  std::map<std::string, Json> groups;
  for (const auto& [key, figure] : outcome.figures) {
    const std::size_t dot = key.find('.');
    Json& holder = dot == std::string::npos ? row : groups[key.substr(0, dot)];
    holder.set(key.substr(dot + 1), compare::json_of_figure(figure));
  }
  for (const auto& [name, group] : groups) row.set(name, group);
  return row;
}

std::vector<std::string> cells_of(const Point& point, const Outcome& outcome) {
  std::vector<std::string> cells{printable(point.launch.name),
                                 printable(point.config.name.empty() ? outcome.config : point.config.name)};
  for (const std::string& definition : point.definitions) cells.push_back(printable(value_in(definition)));
  for (const std::string& setting : point.settings) cells.push_back(printable(value_in(setting)));
  if (outcome.result.empty()) {
    cells.emplace_back("FAILED");
    return cells;
  }
  compare::Figures figures = outcome.figures;
  cells.insert(
      cells.end(),
      {report::grouped(static_cast<std::uint64_t>(figures["cycles"])),
       report::grouped(static_cast<std::uint64_t>(figures["warp_instructions"])),
       fmt::format("{:.1f}%", figures["tensor_utilisation_pct"]), printable(outcome.bottleneck),
       !outcome.outputs_match ? "unchecked" : (*outcome.outputs_match ? "match" : "DIFFER"), outcome.result});
  return cells;
}

std::string table_text(const Sweep& sweep, const std::vector<Outcome>& outcomes) {
  report::Table table("ll" + std::string(sweep.macros.size() + sweep.set_keys.size(), 'r') + "rrrlll");
  std::vector<std::string> heading{"launch", "config"};
  heading.insert(heading.end(), sweep.macros.begin(), sweep.macros.end());
  heading.insert(heading.end(), sweep.set_keys.begin(), sweep.set_keys.end());
  heading.insert(heading.end(), {"cycles", "instructions", "tensor", "bottleneck", "outputs", "result"});
  table.add(heading);
  for (std::size_t i = 0; i < outcomes.size(); ++i) table.add(cells_of(sweep.points[i], outcomes[i]));
  return table.text();
}

/// Each message once, under the first point that had it.
std::string errors_text(const Sweep& sweep, const std::vector<Outcome>& outcomes) {
  std::map<std::string, std::size_t> counts;
  for (const Outcome& outcome : outcomes) ++counts[outcome.error];
  std::string text;
  std::size_t shown = 0;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const std::string& error = outcomes[i].error;
    if (error.empty() || !counts.contains(error)) continue;
    if (shown++ == kErrorsShown) return text + "\nThe other errors are in the CSV and the JSON.\n";
    const std::size_t others = counts.extract(error).mapped() - 1;
    text += fmt::format("\n{}{}\n", sweep.points[i].title(),
                        others == 0 ? "" : fmt::format(", and {} more", others));
    for (const std::string_view line : split(error, '\n')) text += "  " + printable(line) + "\n";
  }
  return text;
}

}  // namespace

report::Report sweep_report(const Sweep& sweep, const std::vector<Outcome>& outcomes, const Results& results,
                            std::size_t reused) {
  report::Report report;
  std::vector<Json> rows;
  std::size_t failed = 0;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    rows.push_back(json_of(sweep, sweep.points[i], outcomes[i]));
    if (outcomes[i].status != ExitStatus::kOk) ++failed;
    report.status = std::max(report.status, outcomes[i].status);
  }
  report.json.set("sweep", sweep.file)
      .set("results", results.folder())
      .set("points", outcomes.size())
      .set("reused", reused)
      .set("failed", failed)
      .set("rows", std::move(rows));
  report.text = fmt::format("{}{}\n{} point{}: {} run, {} reused, {} failed. The reports are in {}\n",
                            table_text(sweep, outcomes), errors_text(sweep, outcomes), outcomes.size(),
                            outcomes.size() == 1 ? "" : "s", outcomes.size() - reused - failed, reused,
                            failed, printable(results.folder()));
  return report;
}

}  // namespace fiber::sweep
