#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "hw/core/constant_unit.hpp"
#include "hw/core/pipes.hpp"
#include "hw/core/weft_context.hpp"

namespace fiber::hw {

/// Keeps the mask of a subpartition's wefts whose control bits let them issue, and charges every other live
/// weft's cycles to a stall reason. A weft is looked at only when its timer ends or something marks it
/// changed.
class ReadyWefts {
 public:
  ReadyWefts(unsigned subpartition, const exec::Program& program, std::span<const Route> routes,
             ConstantUnit& constants, Stats& stats);
  ReadyWefts(const ReadyWefts&) = delete;
  ReadyWefts& operator=(const ReadyWefts&) = delete;

  WeftContext& context(unsigned slot) { return contexts_[slot]; }

  /// Brings the masks up to date for cycle `now`.
  void update(Cycle now);

  [[nodiscard]] std::uint64_t eligible() const { return eligible_; }
  /// The eligible wefts whose next instruction needs `resource`.
  [[nodiscard]] std::uint64_t needing(Resource resource) const {
    return needing_[static_cast<unsigned>(resource)];
  }
  /// A bit for each resource that an eligible weft needs.
  [[nodiscard]] unsigned resources_needed() const { return resources_needed_; }

  /// Charges this cycle of some eligible wefts.
  void charge(std::uint64_t wefts, Stall reason) {
    for_each_bit(wefts, [&](unsigned slot) { stats_.count(contexts_[slot].stalled_at, reason, 1); });
    if (stats_.probe != nullptr) [[unlikely]]
      show(wefts, reason);
  }

  /// An instruction that waits for register ports stops the stages behind it, where stall counts run down.
  void freeze_stall_counts(Cycle now, unsigned cycles);

  /// The weft has issued, and is looked at again in the next cycle.
  void withdraw(const WeftContext& context, Resource resource);

  /// The first cycle after `now` in which `update` has work.
  [[nodiscard]] Cycle next_event(Cycle now) const;

 private:
  static constexpr unsigned kWheel = 64;

  struct Obstacle {
    Stall reason;
    Cycle until = kNever;  ///< kNever: until the weft is marked changed
  };

  std::optional<Obstacle> obstacle(WeftContext& context, Cycle now);
  void look_at(WeftContext& context, Cycle now);
  /// Tells the probe. With no reason, each weft's is its `stalled_for`.
  void show(std::uint64_t wefts, std::optional<Stall> reason) const;

  const exec::Program& program_;
  std::span<const Route> routes_;
  ConstantUnit& constants_;
  Stats& stats_;

  std::array<WeftContext, kMaxWeftsPerSubpartition> contexts_;
  std::uint64_t changed_ = 0;
  std::uint64_t eligible_ = 0;
  std::uint64_t counting_ = 0;  ///< wefts whose stall count may not have run down
  std::array<std::uint64_t, kResources> needing_{};
  unsigned resources_needed_ = 0;
  std::array<std::uint64_t, kWheel> timers_{};  ///< by cycle modulo kWheel
  std::uint64_t timers_set_ = 0;                ///< a bit for each entry of `timers_` that is not 0
};

}  // namespace fiber::hw
