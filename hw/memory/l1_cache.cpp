#include "hw/memory/l1_cache.hpp"

#include <algorithm>
#include <span>

namespace fiber::hw {

L1Cache::L1Cache(unsigned bytes, unsigned ways)
    : ways_(ways), sets_(std::max(1U, bytes / kLineBytes / ways)), tags_(std::size_t{sets_} * ways) {}

void L1Cache::look_up(const In& in, Out& out) {
  // Hashed, so that power-of-two strides spread over the sets as they do in hardware.
  const std::uint64_t index = (in.line + in.line / sets_ * 0x9E3779B1U % sets_) % sets_;
  const std::span<LineSectors> set(&tags_[index * ways_], ways_);
  auto found = std::ranges::find(set, in.line, &LineSectors::line);
  if (found == set.end()) *--found = {in.line, 0};
  out.missing = in.sectors & ~found->sectors;
  found->sectors |= in.sectors;
  std::rotate(set.begin(), found, found + 1);
}

}  // namespace fiber::hw
