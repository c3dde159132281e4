#include "models/exec/paths.hpp"

#include <algorithm>

namespace fiber::exec {

using Wait = Path::Wait;

template <class Test>
LaneMask Paths::lanes_where(Test test) const {
  LaneMask lanes = 0;
  for (const Path& path : all()) lanes |= test(path) ? path.lanes : 0;
  return lanes;
}

LaneMask Paths::waiting(Wait wait) const {
  return lanes_where([&](const Path& path) { return path.wait == wait; });
}

void Paths::add(const Path& path) {
  if (path.lanes != 0) paths_[count_++] = path;
}

void Paths::add_yielding(const Path& path) {
  add(path);
  std::rotate(paths_.begin(), paths_.begin() + count_ - 1, paths_.begin() + count_);
  yielded_ |= path.lanes;
}

void Paths::release(Wait wait) { release_lanes(waiting(wait)); }

void Paths::repeat_last() {
  Path& path = paths_[count_ - 1];
  path = {path.lanes, path.pc - 1};
}

std::optional<Path> Paths::take_next() {
  settle(yielded_);
  if (const auto collective = begin_collective()) return collective;
  if (const auto ready = take_ready()) return ready;
  // A BSYNC is only a hint, so it gives way to lanes that cannot reach it before its own lanes go on.
  settle(~waiting(Wait::kConvergence));
  return take_ready();
}

/// Those that go on at one place become one path.
void Paths::release_lanes(LaneMask lanes) {
  for (unsigned i = 0; i < count_; ++i) {
    Path& path = paths_[i];
    if ((path.lanes & lanes) == 0) continue;
    path.wait = Wait::kNone;
    for (unsigned j = count_ - 1; j > i; --j) {
      if ((paths_[j].lanes & lanes) == 0 || paths_[j].pc != path.pc) continue;
      path.lanes |= paths_[j].lanes;
      erase(j);
    }
  }
}

/// Ends each BSYNC and WARPSYNC that all its lanes have come to. A BSYNC does not wait for `excused` lanes.
void Paths::settle(LaneMask excused) {
  for (unsigned i = 0; i < count_; ++i) {
    const Wait wait = paths_[i].wait;
    const std::uint32_t on = paths_[i].on;
    if (wait == Wait::kConvergence) {
      const LaneMask arrived = lanes_where([&](const Path& p) { return p.wait == wait && p.on == on; });
      if ((members[on] & alive & ~excused & ~arrived) != 0) continue;
      members[on] &= ~arrived;
      release_lanes(arrived);
    } else if (wait == Wait::kLanes && (on & alive & ~waiting(wait)) == 0) {
      release_lanes(paths_[i].lanes | (on & waiting(wait)));
    }
  }
}

/// Lanes from several regions run one of them together, and part again at its end.
std::optional<Path> Paths::begin_collective() {
  const LaneMask arrived = waiting(Wait::kCollective);
  const auto paths = std::span(paths_).first(count_);
  const auto leader = std::ranges::find_if(
      paths, [&](const Path& p) { return p.wait == Wait::kCollective && (p.on & alive & ~arrived) == 0; });
  if (leader == paths.end()) return std::nullopt;
  const LaneMask members_of_region = leader->on | leader->lanes;
  Path region{.pc = leader->pc};
  for (Path& path : paths) {
    if (path.wait != Wait::kCollective || (path.lanes & members_of_region) == 0) continue;
    region.lanes |= path.lanes;
    path = {.lanes = path.lanes, .pc = path.region_end, .wait = Wait::kRegionEnd};
  }
  return region;
}

std::optional<Path> Paths::take_ready() {
  for (unsigned i = count_; i-- > 0;) {
    const Path path = paths_[i];
    if (path.wait != Wait::kNone) continue;
    erase(i);
    yielded_ &= ~path.lanes;
    return path;
  }
  return std::nullopt;
}

void Paths::erase(unsigned index) {
  std::shift_left(paths_.begin() + index, paths_.begin() + count_, 1);
  --count_;
}

}  // namespace fiber::exec
