#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "models/config/config.hpp"
#include "tools/profile/events.hpp"
#include "tools/profile/trace_file.hpp"

namespace fiber::profile {

/// A run's timeline for Perfetto, written as it goes (docs/seeing.md#the-trace).
class Trace {
 public:
  Trace(std::ostream& out, const exec::Grid& grid, const config::Config& config, Window window);

  /// Before all else.
  void restart();
  void spent(const Span& span);
  void cta_ran(unsigned slot, const exec::Dim3& index, Cycle from, Cycle to);
  void used(const hw::Use& use);
  void requested(const RemoteRequest& request, Cycle now);
  void set_lands(const Seat& setter, const exec::BusyBits& bits, Cycle issued_at, Cycle now);
  void wait_passes(const Seat& waiter, const exec::BusyBits& bits, Cycle now);
  /// With the totals of the cycles before `now`.
  void count(const hw::Stats& stats, const hw::MemoryUse& memory, Cycle now);
  void run_ends(const hw::Stats& stats, const hw::MemoryUse& memory, Cycle end);

  /// The timed run's length. 0 if there was none.
  [[nodiscard]] Cycle cycles() const { return run_ ? run_->end : 0; }
  /// `fault` is the message of one that ended the run, or is empty. Returns as `TraceFile::finish` does.
  std::uint64_t finish(std::string_view fault);

 private:
  /// As JSON.
  struct Label {
    std::string name;
    std::string arguments;
  };
  /// A track of a unit. Its last slice is held back, to grow if the same work follows at once.
  struct Lane {
    const std::string* name = nullptr;
    Cycle from = 0;
    Cycle to = 0;
  };
  struct Set {
    Seat setter;
    Cycle issued_at = kNever;
  };
  static constexpr unsigned kSetLane = hw::kUnits;
  static constexpr unsigned kConflictLane = kSetLane + 1;
  static constexpr unsigned kLaneKinds = kConflictLane + 1;
  struct Run {
    std::set<unsigned> named;  ///< groups and tracks
    std::array<std::array<Lane, kSubpartitions>, kLaneKinds> lanes{};
    std::array<unsigned, kSubpartitions> senders{};           ///< of each receiver's last remote register
    std::array<std::array<Set, kVectorRegisters>, 2> sets{};  ///< the last of each empty and full bit
    Cycle counted_to = 0;
    std::vector<double> totals;
    std::vector<double> shown;
    Cycle end = 0;
  };

  const Label& label_of(unsigned pc);
  const std::string& interned(std::string_view name);
  void name_group(unsigned group);
  void name_track(Track track, const std::string& name);
  void occupy(unsigned kind, unsigned subpartition, Cycle from, Cycle cycles, const std::string& name);
  void flush(unsigned kind, unsigned subpartition);
  void sample(const hw::Stats& stats, const hw::MemoryUse& memory, Cycle to);

  const exec::Grid& grid_;
  bool fiber_;
  Window window_;
  TraceFile file_;
  std::vector<Label> labels_;  ///< by instruction; each is made when it is first needed
  std::vector<std::string> reasons_;
  std::map<std::string, std::string, std::less<>> names_;
  std::unique_ptr<Run> run_;
};

}  // namespace fiber::profile
