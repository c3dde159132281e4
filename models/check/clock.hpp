// Happens-before, as vector clocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace fiber::check {

/// A moment of an actor: a weft, or a stream of asynchronous work that completes in order. Time starts at 1.
struct Stamp {
  /// The time of an access that may still be going on, which nothing is after.
  static constexpr std::uint32_t kUnfinished = ~std::uint32_t{0};

  std::uint32_t actor = 0;
  std::uint32_t time = 0;
};

/// For each actor, its last moment that is known to be over.
class Clock {
 public:
  [[nodiscard]] std::uint32_t of(std::uint32_t actor) const {
    return actor < times_.size() ? times_[actor] : 0;
  }
  [[nodiscard]] bool is_after(Stamp stamp) const { return of(stamp.actor) >= stamp.time; }

  void join(Stamp stamp) {
    if (stamp.actor >= times_.size()) times_.resize(stamp.actor + 1);
    times_[stamp.actor] = std::max(times_[stamp.actor], stamp.time);
  }

  /// Adds what the other knows.
  void join(const Clock& other) {
    if (other.times_.size() > times_.size()) times_.resize(other.times_.size());
    std::ranges::transform(other.times_, times_, times_.begin(), std::ranges::max);
  }

  /// Keeps only what the other knows too.
  void meet(const Clock& other) {
    times_.resize(std::min(times_.size(), other.times_.size()));
    std::ranges::transform(times_, other.times_, times_.begin(), std::ranges::min);
  }

 private:
  std::vector<std::uint32_t> times_;
};

/// The clocks of one CTA's wefts.
class WeftClocks {
 public:
  explicit WeftClocks(std::size_t wefts) : wefts_(wefts) {}

  [[nodiscard]] std::size_t size() const { return wefts_.size(); }
  /// Actors are numbered as they first act, which keeps clocks short.
  [[nodiscard]] std::uint32_t new_actor() { return actors_++; }

  [[nodiscard]] Stamp now(unsigned weft) { return started(weft).now; }
  [[nodiscard]] Clock& of(unsigned weft) { return started(weft).clock; }

  /// Whoever joins `into` is after all that the weft has done so far, and after nothing that it does next.
  void release(unsigned weft, Clock& into) {
    Weft& own = started(weft);
    into.join(own.clock);
    ++own.now.time;
    own.clock.join(own.now);
  }

 private:
  struct Weft {
    Stamp now;
    Clock clock;
  };

  Weft& started(unsigned id) {
    Weft& weft = wefts_[id];
    if (weft.now.time == 0) weft.clock.join(weft.now = {new_actor(), 1});
    return weft;
  }

  std::vector<Weft> wefts_;
  std::uint32_t actors_ = 0;
};

}  // namespace fiber::check
