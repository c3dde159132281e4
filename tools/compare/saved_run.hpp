// The report of a `fiber run` (docs/reports.md), read back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/report/json.hpp"

namespace fiber::compare {

using Figures = std::map<std::string, double>;

struct SavedInstruction {
  std::uint64_t offset = 0;
  std::uint64_t line = 0;
  std::string text;
  std::string source;  ///< FILE:LINE, or empty
  Figures stalls;
};

/// Keys that this release does not know are passed over, unless they are figures.
struct SavedRun {
  std::string file;
  /// What was run, as text: "version", "config", "kernel", "kernel_sha256", "launch", "grid" and the like.
  std::map<std::string, std::string> facts;
  std::map<std::string, std::string> config;
  Figures figures;         ///< what was counted: "cycles", "stalls.wait", "energy.total_uj"
  Figures units;           ///< each one's `busy_pct`
  std::string bottleneck;  ///< its `key`, or empty
  std::optional<bool> outputs_match;
  std::vector<SavedInstruction> instructions;
};

/// Throws InputError, naming `file`, if the text is not a run's report.
SavedRun parse_saved_run(const std::string& text, const std::string& file);
SavedRun read_saved_run(const std::string& file);

/// A count stays a whole number.
report::Json json_of_figure(double figure);

/// A config's value, as the boolean, number or string that it spells.
report::Json json_of_setting(const std::string& value);

}  // namespace fiber::compare
