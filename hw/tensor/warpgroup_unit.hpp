#pragma once

#include <array>
#include <vector>

#include "hw/core/async_unit.hpp"
#include "hw/tensor/warpgroup_array.hpp"
#include "models/exec/group_matrix.hpp"

namespace fiber::hw {

/// Queues the warpgroups' matrix instructions for the tensor cores, and keeps their wefts in step.
///
/// A group's first weft, its leader, puts each instruction in the SM's one queue, and is held while that is
/// full. The other three run ahead, up to their next WARPGROUP.ARRIVE or DEPBAR.
class WarpgroupUnit final : public AsyncUnit {
 public:
  WarpgroupUnit(const config::Config& config, exec::Machine& machine, const Subpartitions& subpartitions,
                PortOf<SharedMemory>& banks, Extension& extension, Stats& stats);

  void issue(WeftContext& context, unsigned pc, const exec::Effects& effects, Cycle now) override;

  [[nodiscard]] bool idle() const { return running_.empty() && held_.empty() && arrives_.empty(); }
  /// After the subpartitions have issued.
  void step(Cycle now);
  [[nodiscard]] Cycle next_event(Cycle now) const;

 private:
  using Group = std::array<WeftContext*, exec::kWeftsPerGroup>;

  struct Product {
    exec::GroupMatrix operands;
    Ticket done;
  };
  struct Member {
    Ring<Product> products;  ///< issued and not complete, oldest first
    unsigned unmatched = 0;  ///< of those, how many wait for the rest of the group to issue theirs
    unsigned closed_groups = 0;
    std::optional<unsigned> awaited_groups;  ///< of the WARPGROUP.DEPBAR that blocks it
    unsigned open_arrives = 0;               ///< issued, and not yet passed by the whole group
    unsigned arrivals = 0;                   ///< those of them that count already
    Cycle may_issue_at = 0;
  };
  /// A leader's WARPGROUP.ARRIVE, which counts once the instructions ahead of it have nearly all started.
  struct QueuedArrive {
    Ticket leader;
    std::uint64_t behind = 0;  ///< how many instructions had been queued
  };
  struct Running {
    Group group{};
    Cycle completes = kNever;
  };

  Member& member(const WeftContext& context) { return members_[context.subpartition][context.slot]; }
  [[nodiscard]] Group group_of(const WeftContext& context, unsigned pc) const;
  void block(WeftContext& context, unsigned pc, Stall reason);
  void resume(WeftContext& context, Cycle at);

  void count_arrival(WeftContext& context, Cycle now);
  /// The reason why the weft's newest product cannot go on yet, if there is one.
  std::optional<Stall> obstacle(const WeftContext& context, Cycle now);
  void admit(WeftContext& context, Cycle now);
  /// The product that the weft is the last of its group to issue.
  void start(const Group& group, const WeftContext& last, Cycle now);
  void admit_held(Cycle now);
  void complete(const Group& group, Cycle now);

  config::Warpgroup params_;
  exec::Machine& machine_;
  Extension& extension_;
  TensorBuffers* buffers_;  ///< null on a baseline
  WarpgroupArray array_;

  PerSubpartition<std::array<Member, kMaxWeftsPerSubpartition>> members_;
  std::vector<WeftContext*> held_;  ///< oldest first
  Ring<QueuedArrive> arrives_;
  std::uint64_t queued_ = 0;
  std::uint64_t started_ = 0;
  Ring<Running> running_;   ///< given to the array, in its order
  std::size_t ending_ = 0;  ///< how many of those know when they complete
  Cycle settles_at_ = 0;    ///< until when a held weft may go on with no further event
};

}  // namespace fiber::hw
