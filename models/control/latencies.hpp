// The distances that hardware needs between instructions and does not enforce itself.
//
// They are the least that ptxas 13.0 was seen to leave between such a pair; where it gave no example, the
// most similar pair stands in. A test shows that none is longer than the bundled listings allow.
#pragma once

#include "models/control/profile.hpp"

namespace fiber::control {

/// No distance is longer.
inline constexpr unsigned kLongestDistance = 28;
/// A scoreboard goes up a cycle after its instruction issues.
inline constexpr unsigned kScoreboardDistance = 2;

/// The cycles until the weft's next instruction, up to kLongestDistance.
unsigned cycles_of(const isa::Control& control);

/// The cycles from the issue of `earlier` to that of `later`, for all that no scoreboard guards. 0: any.
unsigned required_distance(const Profile& earlier, const Profile& later);

/// The stall count that it needs whatever follows.
unsigned least_stall(const Profile& op);

/// The cycles for which `earlier` keeps `later` out of their pipe. Hardware does enforce this one.
unsigned issue_interval(const Profile& earlier, const Profile& later);

/// Whether it changes what all of a weft's registers are.
bool moves_registers(const Profile& op);

/// Whether, after `later`, the V registers of `earlier` go by other numbers or may be used by other wefts.
/// A set is no such instruction: hardware holds it behind the weft's fixed-latency results.
bool settles_pool(const Profile& earlier, const Profile& later);

}  // namespace fiber::control
