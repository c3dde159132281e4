// How busy each part of the machine was (docs/seeing.md#units).
#pragma once

#include <string_view>
#include <vector>

#include "hw/stats.hpp"
#include "models/config/config.hpp"
#include "tools/report/json.hpp"

namespace fiber::report {

std::string_view name_of(hw::Unit unit);

/// A unit, or several that share their work.
struct UnitLoad {
  std::string_view key;
  std::string_view name;
  std::string_view advice;  ///< for a kernel that it limits
  double mean_pct = 0;      ///< of the cycles, over its instances
  double busiest_pct = 0;   ///< of its busiest instance
};

/// Every unit, from the issue stage to DRAM. This is their only declaration.
std::vector<UnitLoad> unit_loads(const config::Config& config, const hw::Stats& stats);

Json json_of(const std::vector<UnitLoad>& loads);

}  // namespace fiber::report
