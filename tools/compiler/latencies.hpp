// The table of models/control, for passes that run before registers are physical.
#pragma once

#include "models/control/latencies.hpp"
#include "models/control/waits.hpp"
#include "tools/compiler/op.hpp"

namespace fiber::compiler {

using control::Awaited;
using control::kLongestDistance;

/// It points into `op`.
inline control::Profile profile_of(const Op& op) {
  control::Profile profile(op.architecture(), op.text(), op.decoded());
  profile.clear_accesses();
  for (const Run& run : op.runs()) {
    profile.add({.file = static_cast<control::File>(run.file),
                 .index = run.index,
                 .width = run.width,
                 .written = run.written,
                 .guards = run.operand == Run::kGuard,
                 .pooled = run.file == File::kShared});
  }
  return profile;
}

inline unsigned required_distance(const Op& earlier, const Op& later) {
  return control::required_distance(profile_of(earlier), profile_of(later));
}

inline unsigned issue_interval(const Op& earlier, const Op& later) {
  return control::issue_interval(profile_of(earlier), profile_of(later));
}

inline unsigned least_stall(const Op& op) { return control::least_stall(profile_of(op)); }

inline Awaited awaited_of(const Op& earlier, const Op& later) {
  return control::awaited_of(profile_of(earlier), profile_of(later));
}

inline unsigned usual_cycles(const Op& op, bool results) {
  return control::usual_cycles(profile_of(op), results);
}

}  // namespace fiber::compiler
