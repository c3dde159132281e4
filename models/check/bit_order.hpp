// What a wait on busy bits is after, whichever schedule it had been.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "models/check/clock.hpp"
#include "models/check/finding.hpp"

namespace fiber::check {

class BitOrder {
 public:
  explicit BitOrder(WeftClocks& clocks) : clocks_(clocks) {}

  /// At its issue. A set that is queued behind products is also after `products`.
  void set(unsigned weft, unsigned pc, const exec::BusyBits& bits, std::shared_ptr<const Clock> products);

  /// The wait is over. Finds a wait whose set another schedule would lose.
  [[nodiscard]] std::optional<Finding> pass(unsigned weft, unsigned pc, const exec::BusyBits& bits);

 private:
  struct Set {
    Stamp stamp;
    Clock clock;
    std::shared_ptr<const Clock> products;
  };
  /// Any one of these is enough to end a wait.
  using Sets = std::vector<std::shared_ptr<const Set>>;

  struct Change {
    unsigned weft = 0;
    unsigned pc = 0;
    Stamp stamp;
  };
  struct Bit {
    Sets sets;    ///< since it was last cleared
    Sets before;  ///< those that that clearing undid
    Change cleared;
    bool taken = false;  ///< it was a take that cleared it
    Change last_set;
    bool overtakes = false;       ///< none of `sets` is after that take
    std::optional<Change> rival;  ///< a set of the other bit that `last_set` is not after

    void clear(const Change& change, bool by_take);
  };

  Bit& bit_of(unsigned address, bool full);
  static Clock known_to_all(const Sets& sets);
  static Finding lost_set(const Bit& bit, unsigned address, bool full, const Change& take);
  static Finding undone_set(const Bit& bit, unsigned address, bool full, const Change& wait);

  WeftClocks& clocks_;
  std::vector<std::array<Bit, 2>> registers_;  ///< none until the first is used
};

}  // namespace fiber::check
