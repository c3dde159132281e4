// The one set of rules that both checks of control bits apply: along every path, and along the executed one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/control/profile.hpp"

namespace fiber::control {

/// What is still under way of one instruction, `first`, at some point of a path that leads on from it.
class Flight {
 public:
  /// Just after the issue of `first`.
  explicit Flight(const Profile& first);

  /// Notes what `op` waits for. It comes next, and its control bits count even if no lane `runs` it.
  void wait(const Profile& op, bool runs = true);
  /// Why `op` cannot issue yet, in words that call the two "the first" and "the second".
  [[nodiscard]] std::optional<std::string> weakness(const Profile& first, const Profile& op) const;
  /// Notes the issue of `op`.
  void pass(const Profile& first, const Profile& op);
  /// Whether no later instruction can be too early for `first`.
  [[nodiscard]] bool over(const Profile& first) const;
  /// Whether it may have yet to read its sources; likewise to write its results.
  [[nodiscard]] bool reading() const { return sources_pending_; }
  [[nodiscard]] bool writing() const { return results_pending_; }

  bool operator==(const Flight&) const = default;

 private:
  void advance(const Profile& first, const Profile& op);
  void follow_product(const Profile& op);
  void follow_reuse(const Profile& first, const Profile& op);
  [[nodiscard]] const Access* stale_source(const Profile& first, const Profile& op) const;

  std::uint8_t elapsed_ = 0;  ///< cycles, for as long as they matter
  bool same_guard_ = true;
  bool sources_pending_;
  bool results_pending_;
  bool product_pending_;
  std::uint8_t source_scoreboards_ = 0;  ///< a wait on any of them shows that it has read its sources
  std::uint8_t result_scoreboards_ = 0;
  std::uint8_t own_scoreboard_;
  /// Later results on its own scoreboard that finish after it; for a product, the groups closed since.
  std::uint8_t behind_ = 0;
  std::uint8_t cached_ = 0;  ///< the positions whose source is in the reuse cache
  std::uint8_t stale_ = 0;   ///< those of them whose register has been written since
};

/// Why the instruction's own stall count is too small, whatever follows.
std::optional<std::string> own_weakness(const Profile& op);

/// Whether the V sources that .reuse has kept are gone after it.
bool drops_staged_copies(const Profile& op);
/// Whether the two share a reuse cache.
bool share_reuse_cache(const Profile& a, const Profile& b);
/// Whether reading `later` takes the entry of the reuse cache that `earlier`, at the same position, had.
bool displaces(const Access& earlier, const Access& later);

}  // namespace fiber::control
