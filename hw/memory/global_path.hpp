#pragma once

#include <vector>

#include "hw/memory/l1_cache.hpp"
#include "hw/memory/memory_link.hpp"
#include "hw/memory/memory_queue.hpp"

namespace fiber::hw {

/// Global and local accesses from their tag look-up until their data is in L1. They leave in order, so a hit
/// waits behind an earlier miss.
class GlobalPath {
 public:
  struct Access {
    Ticket result;
    RegisterFile::Run destination;
    bool copies = false;
    bool fence = false;
    unsigned passes = 0;  ///< over L1's data banks
    Cycle looked_up = 0;
    unsigned responses_due = 0;
  };

  GlobalPath(const config::Config& config, unsigned local_bytes, PortOf<L1Cache>& l1, MemoryLink& link,
             Stats& stats);

  [[nodiscard]] bool accepts(Cycle now) const {
    return tags_free_at_ <= now && accesses_.size() < params_.pending_accesses &&
           unsent_.size() < params_.request_queue;
  }
  void accept(const MemoryOperation& operation, Cycle now);

  /// Sends a request and takes in responses.
  void step(Cycle now);

  /// The oldest access, once its data is there.
  [[nodiscard]] const Access* head(Cycle now) const;
  void pop();

  [[nodiscard]] Cycle next_event(Cycle now) const;
  [[nodiscard]] bool idle() const { return accesses_.empty() && unsent_.empty(); }

 private:
  struct Line {
    LineSectors touched;
    LineBytes written;
  };

  void coalesce(const MemoryOperation& operation);
  Line& touch(std::uint64_t address);
  /// Returns how many requests the sectors took. They are writes if `written` is given.
  unsigned request(LineSectors wanted, const LineBytes* written, std::optional<std::uint64_t> tag);

  config::L1 params_;
  unsigned hit_cycles_;
  unsigned local_bytes_;
  PortOf<L1Cache>& l1_;
  MemoryLink& link_;
  Stats& stats_;

  std::vector<Line> lines_;  ///< of the access in hand
  Ring<Access> accesses_;
  std::uint64_t oldest_tag_ = 0;
  Ring<MemoryRequest> unsent_;
  Cycle tags_free_at_ = 0;
};

}  // namespace fiber::hw
