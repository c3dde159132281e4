// The accesses that a later one could still race with.
#pragma once

#include <cstdint>
#include <vector>

#include "models/check/clock.hpp"

namespace fiber::check {

struct Touch {
  /// kEcho is a store of the bytes that another weft's store, in no order with it, has already put there.
  enum class Kind : std::uint8_t { kRead, kWrite, kAtomic, kEcho };

  Stamp stamp;
  std::uint32_t mask = 0;  ///< a register's lanes, or the bytes of a cell of shared memory
  unsigned pc = 0;
  std::uint8_t weft = 0;
  Kind kind = Kind::kRead;
  /// Asynchronous work that no scoreboard guards, so that it can race with its own weft.
  bool detached = false;
};

/// Of one register, or of 32 bytes of shared memory.
class Shadow {
 public:
  /// An earlier touch that races with this one, which starts at `clock`. If there is none, it is noted.
  [[nodiscard]] const Touch* add(const Touch& touch, const Clock& clock);

  /// The part of the touch's mask that other wefts' own stores, in no order with it, have written.
  [[nodiscard]] std::uint32_t unordered_stores(const Touch& touch, const Clock& clock) const;

  /// The unfinished touches of that instruction and kind are over at `stamp`.
  void finish(unsigned pc, Touch::Kind kind, Stamp stamp);

  void clear() { touches_.clear(); }

 private:
  [[nodiscard]] bool sees_echo(std::uint32_t mask, const Clock& clock) const;

  std::vector<Touch> touches_;  ///< in no order; one with an empty mask is spare
};

}  // namespace fiber::check
