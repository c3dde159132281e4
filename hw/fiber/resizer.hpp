#pragma once

#include "hw/core/subpartition.hpp"

namespace fiber::hw {

/// Takes the four schedulers through a SETFIBERNUM together: arrive, drain, release.
class Resizer {
 public:
  Resizer(const config::Config& config, exec::Machine& machine, const Subpartitions& subpartitions,
          Stats& stats)
      : wefts_per_subpartition_(config.fiber.wefts),
        machine_(machine),
        subpartitions_(subpartitions),
        stats_(stats) {}

  void arrive(WeftContext& context, unsigned pc, unsigned fibers);

  /// `drained`: FIBER's own units have no register traffic left.
  void end_cycle(bool drained, Cycle now);

  /// Whether every weft has arrived, so that the release is only a matter of time.
  [[nodiscard]] bool busy() const {
    return cta_ != nullptr && cta_->rendezvous.resize_complete(*cta_->state);
  }

 private:
  void require_matched_products();
  void release(Cycle now);

  unsigned wefts_per_subpartition_;
  exec::Machine& machine_;
  const Subpartitions& subpartitions_;
  Stats& stats_;

  ResidentCta* cta_ = nullptr;  ///< while one of its wefts has arrived
  unsigned wefts_ = 0;
  bool products_match_ = false;
  bool counting_down_ = false;
};

}  // namespace fiber::hw
