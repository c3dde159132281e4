#pragma once

#include <vector>

#include "hw/memory/l2_contents.hpp"
#include "hw/memory/memory_link.hpp"
#include "hw/memory/shared_server.hpp"
#include "hw/ring.hpp"
#include "hw/stats.hpp"

namespace fiber::hw {

/// When the chip answers one SM: a link each way, L2's slices, and DRAM. Times are in SM cycles.
class L2Timing {
 public:
  struct Request {
    LineSectors wanted;
    bool write = false;
    bool partial = false;  ///< it has a byte mask
    Atomic atomic;
  };
  struct Timing {
    double accepted = 0;
    double answered = 0;
  };

  L2Timing(const config::Config& config, const GridLoad& load);

  Timing time(const Request& request, double arrival);

  /// From a request's arrival to its answer.
  [[nodiscard]] double shortest_latency() const { return slices_.front().latency; }

  /// The SM's share so far: of a line that several SMs use, each is charged a part.
  [[nodiscard]] double dram_bytes() const { return dram_bytes_; }
  [[nodiscard]] const MemoryUse& use() const { return use_; }

 private:
  struct Slice {
    double latency = 0;
    double free_at = 0;
    double busy = 0;
    LineSectors last_update;
    double update_done = 0;
  };

  [[nodiscard]] double request_link_cycles(const Request& request) const;
  /// Each returns a wait.
  double read_slices(const Request& request, const GridLoad::Use& use, double now);
  double write_slices(const Request& request, const GridLoad::Use& use, Slice& slice, double now);
  double serve_at_slices(double now, double cycles);
  double use_dram(const Request& request, double share, double now);
  [[nodiscard]] double dram_chance_wait() const;
  [[nodiscard]] double slices_holding(const GridLoad::Use& use) const;
  [[nodiscard]] double dram_latency(std::uint64_t line) const;

  config::L2 params_;
  config::Dram dram_params_;
  double sms_;
  double others_;  ///< the share of all traffic that is not ours
  double cycles_per_ns_;
  double cycles_per_clock_;  ///< of L2
  double read_bytes_per_cycle_;
  L2Contents contents_;
  std::vector<Slice> slices_;
  SharedServer all_slices_;
  SharedServer dram_;
  double dram_bytes_ = 0;
  MemoryUse use_;
  double request_link_free_ = 0;
  double response_link_free_ = 0;
  Ring<double> writes_done_;
};

}  // namespace fiber::hw
