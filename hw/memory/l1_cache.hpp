#pragma once

#include <cstdint>
#include <vector>

namespace fiber::hw {

inline constexpr unsigned kLineBytes = 128;
inline constexpr unsigned kSectorBytes = 32;

/// Some sectors of one line.
struct LineSectors {
  std::uint64_t line = 0;  ///< address / kLineBytes
  unsigned sectors = 0;    ///< a bit each
};

/// The tags of the L1 data cache: sectored lines, least recently used replaced.
class L1Cache {
 public:
  using In = LineSectors;
  struct Out {
    unsigned missing = 0;  ///< sectors
  };

  L1Cache(unsigned bytes, unsigned ways);

  /// Missing sectors count as present from now on: loads complete in order, so none can overtake their fill.
  void look_up(const In& in, Out& out);

 private:
  unsigned ways_;
  unsigned sets_;
  std::vector<LineSectors> tags_;  ///< each set's most recently used first
};

}  // namespace fiber::hw
