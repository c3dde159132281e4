// Loops over a weft's 32 lanes, written so that a compiler vectorises them.
#pragma once

#include <cstdint>

#include "models/base/lanes.hpp"

/// Before a loop whose vectors are the same or apart, but never overlap: it saves a check for that.
#ifdef __clang__
#define FIBER_LANES_ARE_INDEPENDENT
#else
#define FIBER_LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace fiber {

/// The vector whose lane i is `value(i)`.
template <class Value>
Lanes each_lane(Value value) {
  Lanes result;
  for (unsigned lane = 0; lane < kLanes; ++lane) result[lane] = static_cast<std::uint32_t>(value(lane));
  return result;
}

inline Lanes broadcast(std::uint32_t value) {
  return each_lane([=](unsigned) { return value; });
}

inline constexpr Lanes kZeroLanes{};

/// `for_each_bit`, but quicker for a whole weft.
template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  if (lanes == kAllLanes) {
    for (unsigned lane = 0; lane < kLanes; ++lane) visit(lane);
  } else {
    for_each_bit(lanes, visit);
  }
}

/// Looking a lane's bit up vectorises on hosts where shifting by the lane does not.
inline constexpr Lanes kLaneBits = [] {
  Lanes bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

inline bool has_lane(LaneMask mask, unsigned lane) { return (mask & kLaneBits[lane]) != 0; }

/// All ones if the lane is in the mask.
inline std::uint32_t ones_if_in(LaneMask mask, unsigned lane) {
  return -static_cast<std::uint32_t>(has_lane(mask, lane));
}

template <class Test>
LaneMask lanes_where(Test test) {
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) mask |= kLaneBits[lane] & -static_cast<LaneMask>(test(lane));
  return mask;
}

/// `chosen` in the lanes of `mask`, and `other` in the rest.
inline Lanes select(LaneMask mask, const Lanes& chosen, const Lanes& other) {
  return each_lane([&](unsigned i) { return other[i] ^ ((chosen[i] ^ other[i]) & ones_if_in(mask, i)); });
}

/// In the host's widest vectors, which a plain assignment does not use.
inline void copy_lanes(Lanes& to, const Lanes& from) {
  FIBER_LANES_ARE_INDEPENDENT
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = from[lane];
}

}  // namespace fiber
