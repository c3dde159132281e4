#include "models/check/shadow.hpp"

namespace fiber::check {
namespace {

using enum Touch::Kind;

bool conflict(const Touch& earlier, const Touch& later) {
  if (later.kind == kEcho || (earlier.kind == kEcho && later.kind == kRead)) return false;
  if (earlier.kind == later.kind && later.kind != kWrite) return false;
  // The order within a weft is the control bits' business, and a stream keeps its own.
  return earlier.weft != later.weft || (earlier.detached && earlier.stamp.actor != later.stamp.actor);
}

/// Whether all that would race with `earlier` races with `later` too.
bool supersedes(const Touch& later, const Touch& earlier, bool ordered) {
  if (later.kind != kWrite && later.kind != earlier.kind) return false;
  const bool same_stream = earlier.weft == later.weft && earlier.stamp.actor == later.stamp.actor;
  return same_stream ? earlier.stamp.time <= later.stamp.time : ordered;
}

}  // namespace

bool Shadow::sees_echo(std::uint32_t mask, const Clock& clock) const {
  for (const Touch& touch : touches_) {
    if (touch.kind == kEcho && clock.is_after(touch.stamp)) mask &= ~touch.mask;
  }
  return mask == 0;
}

const Touch* Shadow::add(const Touch& touch, const Clock& clock) {
  Touch* spare = nullptr;
  for (Touch& earlier : touches_) {
    if (const std::uint32_t both = earlier.mask & touch.mask; both != 0) {
      const bool ordered = clock.is_after(earlier.stamp);
      if (!ordered && conflict(earlier, touch) && (touch.kind != kRead || !sees_echo(both, clock)))
        return &earlier;
      if (supersedes(touch, earlier, ordered)) earlier.mask &= ~both;
    }
    if (earlier.mask == 0) spare = &earlier;
  }
  (spare != nullptr ? *spare : touches_.emplace_back()) = touch;
  return nullptr;
}

std::uint32_t Shadow::unordered_stores(const Touch& touch, const Clock& clock) const {
  std::uint32_t mask = 0;
  for (const Touch& earlier : touches_) {
    const bool stores = (earlier.kind == kWrite && !earlier.detached) || earlier.kind == kEcho;
    if (stores && !clock.is_after(earlier.stamp)) mask |= earlier.mask;
  }
  return mask & touch.mask;
}

void Shadow::finish(unsigned pc, Touch::Kind kind, Stamp stamp) {
  for (Touch& touch : touches_) {
    if (touch.pc == pc && touch.kind == kind && touch.stamp.actor == stamp.actor &&
        touch.stamp.time == Stamp::kUnfinished)
      touch.stamp = stamp;
  }
}

}  // namespace fiber::check
