#include "tools/profile/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/report/unit_loads.hpp"

namespace fiber::profile {

using report::Json;

void Timeline::add(unsigned row, double from, double cycles) {
  const double to = from + cycles;
  for (; to > width_ * kMostColumns; width_ *= 2) {
    for (std::size_t i = 0; i < kMostColumns / 2; ++i)
      std::ranges::transform(columns_[2 * i], columns_[2 * i + 1], columns_[i].begin(), std::plus());
    std::fill(columns_.begin() + kMostColumns / 2, columns_.end(), Column{});
  }
  for (auto i = static_cast<std::size_t>(from / width_); from < to; ++i) {
    const double end = std::min(to, static_cast<double>(i + 1) * width_);
    columns_[i][row] += end - from;
    from = end;
  }
}

void Timeline::used(const hw::Use& use) {
  add(static_cast<unsigned>(use.unit) * kSubpartitions + use.subpartition, static_cast<double>(use.from),
      static_cast<double>(use.cycles));
}

void Timeline::spent(hw::Stall reason, Cycle from, Cycle to) {
  add(kStalls + static_cast<unsigned>(reason), static_cast<double>(from), static_cast<double>(to - from));
}

void Timeline::port_conflict(Cycle now) { add(kPortConflicts, static_cast<double>(now), 1); }

void Timeline::memory_used(const hw::MemoryUse& total, Cycle now) {
  for (unsigned index = 0; index < kMemoryParts.size(); ++index) {
    const auto part = kMemoryParts[index];
    const double cycles = total.*part - seen_.*part;
    if (cycles == 0) continue;
    const double from = std::max(static_cast<double>(now), free_at_.*part);
    add(kMemory + index, from, cycles);
    free_at_.*part = from + cycles;
  }
  seen_ = total;
}

hw::Stats Timeline::stats_of(const Column& column, Cycle cycles) {
  hw::Stats stats;
  stats.cycles = cycles;
  stats.stalls.resize(1);
  for (unsigned row = 0; row < kStalls; ++row)
    stats.busy[row / kSubpartitions][row % kSubpartitions] = static_cast<Cycle>(column[row]);
  for (unsigned reason = 0; reason < hw::kStallReasons; ++reason)
    stats.stalls[0][reason] = static_cast<Cycle>(column[kStalls + reason]);
  stats.warp_instructions = stats.stalled(hw::Stall::kSelected);
  for (unsigned index = 0; index < kMemoryParts.size(); ++index)
    stats.memory.*kMemoryParts[index] = column[kMemory + index];
  return stats;
}

Json Timeline::json(const config::Config& config, Cycle cycles) const {
  const auto width = static_cast<Cycle>(width_);
  std::map<std::string_view, std::vector<Json>> units;
  std::map<std::string_view, std::vector<Json>> stalls;
  std::vector<Json> port_conflicts;
  for (Cycle from = 0; from < cycles; from += width) {
    const Column column = from / width < kMostColumns ? columns_[from / width] : Column{};
    const hw::Stats stats = stats_of(column, std::min(width, cycles - from));
    for (const report::UnitLoad& load : report::unit_loads(config, stats))
      units[load.key].emplace_back(std::round(load.mean_pct * 10) / 10);
    for (const hw::Counter& stall : hw::counters_of(stats.stalls[0]))
      stalls[stall.key].emplace_back(stall.value);
    port_conflicts.emplace_back(static_cast<Cycle>(column[kPortConflicts]));
  }
  const auto object_of = [](std::map<std::string_view, std::vector<Json>>& rows) {
    Json object;
    for (auto& [key, row] : rows) object.set(key, std::move(row));
    return object;
  };
  return Json()
      .set("width", width)
      .set("units", object_of(units))
      .set("stalls", object_of(stalls))
      .set("port_conflicts", std::move(port_conflicts));
}

}  // namespace fiber::profile
