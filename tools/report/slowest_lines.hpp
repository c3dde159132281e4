// The lines of a kernel's source on which its warps spent most of their cycles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hw/stats.hpp"
#include "tools/report/json.hpp"
#include "tools/report/source_files.hpp"

namespace fiber::report {

struct SlowLine {
  isa::SourceLine place;
  bool in_listing = false;  ///< its one instruction has no source line
  std::optional<std::string> text;
  hw::StallCounts stalls{};
  std::uint64_t bank_conflicts = 0;
  std::uint64_t warp_cycles = 0;
  double share_pct = 0;
};

struct SlowestLines {
  std::vector<SlowLine> lines;  ///< a few, the slowest first
  std::vector<std::string> warnings;
};

/// By instruction. `stats` has the wait of an instruction that blocks its warp, such as a barrier, at the
/// next one. Here it is moved back, to the line that a reader would blame.
std::vector<hw::StallCounts> stalls_at_their_cause(const isa::KernelText& kernel, const hw::Stats& stats);

/// `listing` names the file that the statements' own line numbers count in.
SlowestLines slowest_lines(const isa::KernelText& kernel, const std::string& listing, const hw::Stats& stats,
                           SourceFiles& sources);

/// The first line, and the warnings.
Json json_of(const SlowestLines& slowest);
std::string text_of(const SlowestLines& slowest);

}  // namespace fiber::report
