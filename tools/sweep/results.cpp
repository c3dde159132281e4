#include "tools/sweep/results.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "models/base/files.hpp"
#include "models/base/text.hpp"

namespace fiber::sweep {
namespace {

Outcome outcome_of(const std::string& key, compare::SavedRun run) {
  const bool passed = run.outputs_match.value_or(true);
  for (const auto& [unit, busy_pct] : run.units) run.figures["units_busy_pct." + unit] = busy_pct;
  return {.status = passed ? ExitStatus::kOk : ExitStatus::kCheckFailed,
          .error = passed ? "" : "error: an output differs from its `expect`",
          .result = key,
          .kernel = run.facts["kernel"],
          .config = run.facts["config"],
          .bottleneck = run.bottleneck,
          .figures = std::move(run.figures),
          .outputs_match = run.outputs_match};
}

/// The status as one digit on a line, and then the message.
std::optional<Outcome> read_error(const std::string& file) try {
  const std::string text = read_file(file);
  if (text.size() < 2 || text[0] < '1' || text[0] > '4') return std::nullopt;
  return Outcome{.status = static_cast<ExitStatus>(text[0] - '0'), .error = text.substr(2)};
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

Results::Results(std::string folder) : folder_(std::move(folder)) {
  try {
    make_folder(folder_);
    require_writable(folder_ + "/results");
  } catch (const InputError& error) {
    throw InputError({folder_}, fmt::format("cannot keep results here\n  {}\n  hint: name another folder "
                                            "with --results",
                                            error.what()));
  }
}

std::string Results::report_file(const std::string& key) const {
  return folder_ + "/" + key + "/report.json";
}
std::string Results::error_file(const std::string& key) const { return folder_ + "/" + key + "/error.txt"; }

std::optional<Outcome> Results::find_report(const std::string& key) const try {
  return outcome_of(key, compare::read_saved_run(report_file(key)));
} catch (const InputError&) {
  return std::nullopt;
}

std::optional<Outcome> Results::find(const std::string& key) const {
  const std::optional<Outcome> failure = read_error(error_file(key));
  return failure ? failure : find_report(key);
}

std::optional<Outcome> Results::find_passed(const std::string& key) const {
  const std::optional<Outcome> outcome = find_report(key);
  return outcome && outcome->status == ExitStatus::kOk ? outcome : std::nullopt;
}

bool Results::has(const std::string& key) const {
  return is_file(report_file(key)) || is_file(error_file(key));
}

Outcome Results::add_report(const std::string& key, const std::string& report) const {
  make_folder(folder_ + "/" + key);
  write_file(report_file(key), report);
  std::remove(error_file(key).c_str());
  return outcome_of(key, compare::parse_saved_run(report, report_file(key)));
}

Outcome Results::add_error(const std::string& key, ExitStatus status, const std::string& error) const {
  make_folder(folder_ + "/" + key);
  write_file(error_file(key), fmt::format("{}\n{}", static_cast<int>(status), error));
  return {.status = status, .error = error};
}

void Results::forget_failure(const std::string& key) const {
  std::remove(error_file(key).c_str());
  if (has(key) && !find_passed(key)) std::remove(report_file(key).c_str());
}

}  // namespace fiber::sweep
