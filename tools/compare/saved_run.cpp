#include "tools/compare/saved_run.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "models/base/error.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"

namespace fiber::compare {
namespace {

using nlohmann::json;

constexpr int kKnownSchema = 1;
constexpr int kDeepestNesting = 32;
constexpr std::uint64_t kLargestReport = 64 * kMebibyte;

[[noreturn]] void refuse(const std::string& file, const std::string& cause) {
  throw InputError({file}, "this is not a report of `fiber run`: " + cause +
                               "\n  hint: make one with `fiber run LAUNCH --json FILE`");
}

/// Before parsing, since each level of nesting takes memory and stack.
bool nests_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= kDeepestNesting; ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (!in_string && (letter == '[' || letter == '{')) ++depth;
    if (!in_string && (letter == ']' || letter == '}')) --depth;
  }
  return depth > kDeepestNesting;
}

std::string without_code(const json::exception& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(message.find(' ') + 1, 200));
}

json parse_report(const std::string& text, const std::string& file) {
  if (nests_too_deep(text)) refuse(file, fmt::format("it nests more than {} deep", kDeepestNesting));
  json run = json::parse(text);
  if (!run.contains("schema")) refuse(file, "it lacks the key 'schema'");
  if (run["schema"] != kKnownSchema) {
    throw InputError({file}, fmt::format("its schema is {}, and this release of fiber reads only {}",
                                         quote(run["schema"].dump()), kKnownSchema));
  }
  for (const char* key : {"kernel", "kernel_sha256", "config", "cycles", "resolved_config"}) {
    if (!run.contains(key)) refuse(file, "it lacks the key " + quote(key));
  }
  if (!run["cycles"].is_number() && !run["cycles"].is_null()) refuse(file, "its cycles are not a number");
  if (!run["resolved_config"].is_object()) refuse(file, "its resolved_config is not an object");
  return run;
}

std::string spelt(const json& value) {
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void add_figures(const json& object, const std::string& prefix, Figures& figures) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_number() && key != "schema" && key != "host_seconds") figures[prefix + key] = value;
  }
}

SavedInstruction instruction_of(const json& entry) {
  return {.offset = entry.at("offset"),
          .line = entry.at("line"),
          .text = entry.at("text"),
          .source = entry.value("source", ""),
          .stalls = entry.at("stalls")};
}

SavedRun run_of(json report, const std::string& file) {
  SavedRun run{.file = file};
  for (const char* key : {"version", "config", "kernel", "kernel_sha256", "launch", "grid", "block",
                          "busy_chip", "cycles_estimated", "outputs_match"}) {
    run.facts[key] = spelt(report[key]);
  }
  for (const auto& [key, value] : report["resolved_config"].items()) run.config[key] = spelt(value);
  add_figures(report, "", run.figures);
  for (const auto& [key, group] : report.items()) {
    // Two runs' bottlenecks or slowest lines need not be the same thing, so their numbers do not compare.
    const bool counts = key != "resolved_config" && key != "bottleneck" && key != "slowest_line";
    if (group.is_object() && counts) add_figures(group, key + ".", run.figures);
  }
  for (const auto& [key, unit] : report["units"].items()) run.units[key] = unit.at("busy_pct");
  if (!report["bottleneck"].is_null()) run.bottleneck = report["bottleneck"].at("key");
  if (!report["outputs_match"].is_null()) run.outputs_match = report["outputs_match"].get<bool>();
  for (const json& entry : report["instructions"]) run.instructions.push_back(instruction_of(entry));
  return run;
}

}  // namespace

SavedRun parse_saved_run(const std::string& text, const std::string& file) {
  try {
    return run_of(parse_report(text, file), file);
  } catch (const json::parse_error& error) {
    refuse(file, "it is not JSON\n  " + without_code(error));
  } catch (const json::exception& error) {
    refuse(file, without_code(error));
  }
}

SavedRun read_saved_run(const std::string& file) {
  return parse_saved_run(read_text_file(file, kLargestReport), file);
}

report::Json json_of_figure(double figure) {
  const bool is_whole = std::trunc(figure) == figure && std::abs(figure) < 0x1p63;
  return is_whole ? report::Json(static_cast<std::int64_t>(figure)) : report::Json(figure);
}

report::Json json_of_setting(const std::string& value) {
  if (value == "true" || value == "false") return value == "true";
  const std::optional<double> number = parse_real(value);
  return number && fmt::format("{}", *number) == value ? json_of_figure(*number) : report::Json(value);
}

}  // namespace fiber::compare
