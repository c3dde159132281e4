#pragma once

#include <array>
#include <queue>
#include <vector>

#include "hw/memory/coalescer.hpp"
#include "hw/memory/l1_cache.hpp"

namespace fiber::hw {

/// Global and local accesses from their tag look-up until their data is in L1. Each leaves when its own data
/// is there, so a hit passes a miss; only a weft's asynchronous copies keep their order.
class GlobalPath {
 public:
  struct Access {
    Ticket result;
    RegisterFile::Run destination;
    bool copies = false;
    bool fence = false;
    unsigned passes = 0;  ///< over L1's data banks
    unsigned delay = 0;   ///< before the first, for a wide access to come in
    unsigned pc = 0;
  };

  /// `cache_bytes` is what shared memory leaves to L1, and `local_bytes` the size of a thread's stack.
  GlobalPath(const config::Config& config, unsigned cache_bytes, unsigned local_bytes, PortOf<L1Cache>& l1,
             MemoryLink& link, Stats& stats);

  [[nodiscard]] bool accepts(Cycle now) const {
    return tags_free_at_ <= now && under_way() < params_.pending_accesses &&
           unsent_.size() < params_.request_queue && lines_reserved_ < cache_lines_ &&
           ready_count_ < hit_cycles_ + params_.backlog;
  }
  void accept(const MemoryOperation& operation, Cycle now);

  /// Sends a request and takes in responses.
  void step(Cycle now);

  [[nodiscard]] bool has_data(Cycle now) const { return first_ready_ <= now; }
  /// That access of a subpartition whose data has been there longest, if any.
  [[nodiscard]] const Access* head(unsigned subpartition, Cycle now) const {
    const ReadyQueue& ready = ready_[subpartition];
    return !ready.empty() && ready.top().first <= now ? &accesses_[ready.top().second].access : nullptr;
  }
  void pop(unsigned subpartition, Cycle now);

  [[nodiscard]] Cycle next_event(Cycle now) const;
  /// Whether all that is left is for L2 to answer writes.
  [[nodiscard]] bool all_sent() const { return under_way() == 0 && unsent_.empty(); }
  [[nodiscard]] bool idle() const { return all_sent() && fills_.empty(); }

 private:
  using Index = std::uint32_t;
  static constexpr Index kNone = ~Index{0};

  struct Pending {
    Access access;
    Cycle looked_up = 0;
    unsigned after_response = 0;  ///< cycles
    unsigned awaited = 0;         ///< responses, and the weft's copy before it
    unsigned lines_reserved = 0;
    Index next_copy = kNone;
  };
  /// A request to L2.
  struct Fill {
    bool answered = false;
    std::vector<Index> waiting;
    WeftContext* writer = nullptr;
  };
  using Ready = std::pair<Cycle, Index>;
  using ReadyQueue = std::priority_queue<Ready, std::vector<Ready>, std::greater<>>;

  [[nodiscard]] std::size_t under_way() const { return accesses_.size() - unused_.size(); }
  [[nodiscard]] std::uint64_t next_fill() const { return oldest_fill_ + fills_.size(); }
  Index allocate();
  /// `waiting` is kNone for a write that returns nothing.
  MemoryRequest& request(const LineSectors& wanted, Index waiting);
  void read(const LineSectors& wanted, const MemoryOperation& operation, Index index);
  void write(const Coalescer::Line& line, const MemoryOperation& operation, Index index);
  void count_passes(const MemoryOperation& operation, const exec::AsyncCopy* copy, Pending& pending) const;
  void keep_in_order(const WeftContext& weft, Index index);
  void make_ready(Index index, Cycle at);
  void release(Index index, Cycle at);

  config::L1 params_;
  config::Fences fences_;
  unsigned hit_cycles_;
  unsigned cache_lines_;
  Coalescer coalescer_;
  PortOf<L1Cache>& l1_;
  MemoryLink& link_;
  Stats& stats_;

  std::vector<Pending> accesses_;
  std::vector<Index> unused_;
  std::array<ReadyQueue, kSubpartitions> ready_;
  unsigned ready_count_ = 0;
  Cycle first_ready_ = kNever;
  Ring<Fill> fills_;
  std::uint64_t oldest_fill_ = 1;
  Ring<MemoryRequest> unsent_;
  /// For each weft, its last copy that is under way, and how many of its `copies` have come here.
  struct Copies {
    Index last = kNone;
    unsigned accepted = 0;
  };
  Copies& copies_of(const WeftContext& weft) {
    return copies_[weft.slot * kSubpartitions + weft.subpartition];
  }
  std::array<Copies, exec::kMaxWefts> copies_{};
  unsigned lines_reserved_ = 0;  ///< for data that is on its way
  Cycle tags_free_at_ = 0;
};

}  // namespace fiber::hw
