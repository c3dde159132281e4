#pragma once

#include <memory>
#include <vector>

#include "hw/core/subpartition.hpp"

namespace fiber::hw {

/// Keeps the SM full with its share of the grid, CTAs 0, SMs, 2 * SMs and so on: no SM has more.
class CtaDispatcher {
 public:
  CtaDispatcher(const config::Config& config, exec::Machine& machine, unsigned occupancy,
                const Subpartitions& subpartitions, Extension& extension);

  /// Retires the CTAs that have ended, and starts others in their place.
  void step(Cycle now);

  [[nodiscard]] bool finished() const { return resident_count_ == 0 && !has_more(); }
  /// Whether `step` has something to do in the next cycle.
  [[nodiscard]] bool busy() const { return resident_count_ < places_.size() && has_more(); }
  [[nodiscard]] std::uint64_t launched() const { return launched_; }
  /// The CTA in the lowest place that holds one.
  [[nodiscard]] const ResidentCta& first_resident() const;

 private:
  [[nodiscard]] bool has_more() const { return launched_ * config_.chip.sms < machine_.grid().ctas.count(); }
  void launch(unsigned place, Cycle now);

  const config::Config& config_;
  exec::Machine& machine_;
  const Subpartitions& subpartitions_;
  Extension& extension_;
  std::vector<std::unique_ptr<ResidentCta>> places_;
  std::size_t resident_count_ = 0;
  std::uint64_t launched_ = 0;
};

}  // namespace fiber::hw
