#include "tools/profile/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "models/isa/fasm.hpp"
#include "tools/report/html.hpp"
#include "tools/report/slowest_lines.hpp"
#include "tools/report/unit_loads.hpp"

namespace fiber::profile {
namespace {

using report::Json;

constexpr std::string_view kBody =
#include "page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kScript =
// In this order.
// clang-format off
#include "script/data.js.inc"
#include "script/pieces.js.inc"
#include "script/list.js.inc"
#include "script/code.js.inc"
#include "script/summary.js.inc"
#include "script/timeline.js.inc"
#include "script/registers.js.inc"
#include "script/counters.js.inc"
#include "script/main.js.inc"
    // clang-format on
    ;

/// For the instructions that the report lists, and in its order.
void describe_code(const report::RunResult& run, const Profile& profile, Json& data) {
  report::SourceFiles sources = report::sources_of(run);
  std::map<std::pair<std::string_view, unsigned>, unsigned> line_numbers;
  std::vector<Json> lines;
  std::vector<Json> instructions;
  const std::vector<hw::StallCounts> stalls = report::stalls_at_their_cause(run.kernel, run.timed->stats);
  for (unsigned pc = 0; pc < run.kernel.statements.size(); ++pc) {
    if (run.timed->stats.stalls[pc] == hw::StallCounts{}) continue;
    const isa::Statement& statement = run.kernel.statements[pc];
    Json& entry = instructions.emplace_back();
    entry.set("pc", pc).set("control", isa::to_text(statement.control));
    if (stalls[pc] != run.timed->stats.stalls[pc]) entry.set("stalls", report::json_of(stalls[pc]));
    profile.describe_instruction(pc, entry);
    const isa::SourceLine& source = statement.source;
    if (source.line == 0) continue;
    const auto [number, is_new] = line_numbers.try_emplace({source.file, source.line}, lines.size());
    entry.set("source_index", number->second);
    if (is_new)
      lines.push_back(
          Json().set("file", source.file).set("line", source.line).set("text", sources.text_of(source)));
  }
  const std::vector<std::string>& warnings = sources.warnings();
  data.set("source_warnings", std::vector<Json>(warnings.begin(), warnings.end()));
  data.set("lines", std::move(lines)).set("instructions", std::move(instructions));
}

void describe_keys(const report::RunResult& run, Json& data) {
  std::vector<Json> counters;
  for (const hw::Counter& counter : hw::counters_of(run.timed->stats))
    counters.push_back(
        Json().set("group", counter.group).set("key", counter.key).set("meaning", counter.meaning));
  Json units;
  for (const report::UnitLoad& load : report::unit_loads(run.config, run.timed->stats))
    units.set(load.key, load.name);
  data.set("counters", std::move(counters)).set("unit_names", std::move(units));
}

/// With no `<`, nothing in it can end its element.
std::string as_script_text(const Json& data) {
  std::string text;
  for (const char letter : data.compact_text()) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace

std::string run_page(const report::RunResult& run, const Profile& profile) {
  Json data;
  describe_keys(run, data);
  profile.describe_run(run.config, run.timed->stats.cycles, data);
  describe_code(run, profile, data);
  data.set("report", report::run_report(run).json);
  return report::html_page(
      fmt::format("{} on {}", run.kernel.name, run.config.name),
      fmt::format("<style>\n{}</style>\n{}<script id=\"data\" type=\"application/json\">{}</script>\n"
                  "<script>\n{}</script>",
                  kStyle, kBody, as_script_text(data), kScript));
}

}  // namespace fiber::profile
