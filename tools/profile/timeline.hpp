#pragma once

#include <array>
#include <vector>

#include "hw/stats.hpp"
#include "models/config/config.hpp"
#include "tools/report/json.hpp"

namespace fiber::profile {

/// Work over time, in a bounded number of columns: they double in width as the run outgrows them.
class Timeline {
 public:
  static constexpr std::size_t kMostColumns = 1024;

  void used(const hw::Use& use);
  void spent(hw::Stall reason, Cycle from, Cycle to);
  void port_conflict(Cycle now);
  /// `total` is all that has been asked of the memory up to and in cycle `now`.
  void memory_used(const hw::MemoryUse& total, Cycle now);

  [[nodiscard]] report::Json json(const config::Config& config, Cycle cycles) const;

 private:
  static constexpr std::array kMemoryParts{&hw::MemoryUse::read_link, &hw::MemoryUse::write_link,
                                           &hw::MemoryUse::slices, &hw::MemoryUse::dram};
  // Where each kind of row starts.
  static constexpr unsigned kStalls = hw::kUnits * kSubpartitions;
  static constexpr unsigned kMemory = kStalls + hw::kStallReasons;
  static constexpr unsigned kPortConflicts = kMemory + kMemoryParts.size();
  using Column = std::array<double, kPortConflicts + 1>;

  void add(unsigned row, double from, double cycles);
  static hw::Stats stats_of(const Column& column, Cycle cycles);

  double width_ = 1;
  std::vector<Column> columns_ = std::vector<Column>(kMostColumns);
  hw::MemoryUse seen_;
  hw::MemoryUse free_at_;  ///< each part works off its backlog after the cycle of the request
};

}  // namespace fiber::profile
