#pragma once

#include <cstdint>
#include <vector>

namespace fiber::hw {

inline constexpr unsigned kLineBytes = 128;
inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kWordBytes = 4;

/// Some sectors of one line.
struct LineSectors {
  std::uint64_t line = 0;  ///< address / kLineBytes
  unsigned sectors = 0;    ///< a bit each
};

/// The tags of the L1 data cache: sectored lines, least recently used replaced.
class L1Cache {
 public:
  enum class Action : std::uint8_t { kRead, kWrite, kDrop, kDropAll };
  struct In {
    LineSectors wanted;
    Action action = Action::kRead;
    std::uint64_t fill = 0;  ///< names the request that a read sends if it misses
  };
  struct Out {
    unsigned missing = 0;    ///< sectors
    std::uint64_t fill = 0;  ///< the line's last request before this, which may still be under way
  };

  L1Cache(unsigned bytes, unsigned ways);

  /// Sectors that are read or written count as present from now on.
  void look_up(const In& in, Out& out);

 private:
  struct Tag {
    std::uint64_t line = 0;
    std::uint64_t fill = 0;
    std::uint32_t sectors = 0;
    std::uint32_t era = 0;  ///< the tag is void unless this is `era_`
  };

  unsigned ways_;
  unsigned sets_;
  std::vector<Tag> tags_;  ///< each set's most recently used first
  std::uint32_t era_ = 0;
};

}  // namespace fiber::hw
