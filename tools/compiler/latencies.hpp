// The distances that hardware needs between instructions and does not enforce itself.
//
// They are the least that ptxas 13.0 was seen to leave between such a pair; where it gave no example, the
// most similar pair stands in. A test shows that none is longer than the listings of tb/silicon allow.
#pragma once

#include "tools/compiler/op.hpp"

namespace fiber::compiler {

/// No distance is longer.
inline constexpr unsigned kLongestDistance = 25;
/// A scoreboard goes up a cycle after its instruction issues.
inline constexpr unsigned kScoreboardDistance = 2;

/// The cycles from the issue of `earlier` to that of `later`, for all that no scoreboard guards. 0: any.
unsigned required_distance(const Op& earlier, const Op& later);

/// The stall count that it needs whatever follows.
unsigned least_stall(const Op& op);

/// The cycles for which `earlier` keeps `later` out of their pipe. Hardware does enforce this one.
unsigned issue_interval(const Op& earlier, const Op& later);

/// About how long an instruction without a fixed latency takes to give its results, or else to read its
/// sources. For choices that affect only speed.
unsigned usual_cycles(const Op& op, bool results);

/// What `later` must wait for, by scoreboard, of an instruction without a fixed latency.
struct Awaited {
  bool sources = false;  ///< that it has read its sources
  bool results = false;
};
Awaited awaited_of(const Op& earlier, const Op& later);

}  // namespace fiber::compiler
