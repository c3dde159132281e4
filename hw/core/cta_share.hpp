#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace fiber::hw {

/// The CTAs of the busiest SM: one for each round of as many CTAs as the chip has SMs.
class CtaShare {
 public:
  /// `chosen` is sorted. It is the whole share if it is long enough; if not, each stands for its own round.
  CtaShare(std::uint64_t ctas, unsigned sms, std::vector<std::uint64_t> chosen = {})
      : ctas_(ctas), sms_(sms), chosen_(std::move(chosen)) {}

  /// Of every round, the CTA number `index`, which must be below `ctas`.
  static CtaShare in_turn(std::uint64_t ctas, unsigned sms, unsigned index) {
    CtaShare share(ctas, sms);
    share.turn_ = index;
    return share;
  }

  [[nodiscard]] std::uint64_t count() const { return (ctas_ - turn_.value_or(0) - 1) / sms_ + 1; }
  /// The grid's CTAs for each of ours.
  [[nodiscard]] double sms() const { return static_cast<double>(ctas_) / static_cast<double>(count()); }

  [[nodiscard]] std::uint64_t of_round(std::uint64_t round) const {
    if (chosen_.size() == count()) return chosen_[round];
    const std::uint64_t first = round * sms_;
    if (turn_) return first + *turn_;
    const auto chosen = std::ranges::lower_bound(chosen_, first);
    if (chosen != chosen_.end() && *chosen < first + sms_) return *chosen;
    return first + spread_over(std::min(sms_, ctas_ - first), round);
  }
  [[nodiscard]] bool holds(std::uint64_t cta) const {
    return chosen_.size() == count() ? std::ranges::binary_search(chosen_, cta) : of_round(cta / sms_) == cta;
  }

  /// Number `i` of a sequence below `limit` that moves by the golden ratio. A fixed step would keep to a few
  /// columns of the grid.
  static std::uint64_t spread_over(std::uint64_t limit, std::uint64_t i) {
    const double fraction = static_cast<std::uint32_t>(i * 0x9E3779B9U) * 0x1p-32;
    return static_cast<std::uint64_t>(fraction * static_cast<double>(limit));
  }

 private:
  std::uint64_t ctas_;
  std::uint64_t sms_;
  std::vector<std::uint64_t> chosen_;
  std::optional<unsigned> turn_;
};

}  // namespace fiber::hw
