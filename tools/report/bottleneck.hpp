// What limits a run (docs/seeing.md#the-bottleneck).
#pragma once

#include <string>
#include <string_view>

#include "tools/report/unit_loads.hpp"

namespace fiber::report {

struct Bottleneck {
  std::string_view kind;  ///< "unit", "wait" or "launch"
  std::string_view key;   ///< of the unit, or of the stall reason
  double share_pct = 0;   ///< of the cycles, or for a wait of the warp-cycles
  std::string name;
  std::string evidence;
  std::string_view advice;
};

Bottleneck bottleneck_of(const config::Config& config, const hw::Stats& stats);

Json json_of(const Bottleneck& bottleneck);
std::string text_of(const Bottleneck& bottleneck);

}  // namespace fiber::report
