// What a Watcher makes of the SM's calls, for the page and the trace.
#pragma once

#include "hw/stats.hpp"
#include "models/exec/effects.hpp"
#include "models/exec/machine.hpp"

namespace fiber::profile {

/// One of the SM's places for a weft, which serves one CTA after another.
struct Seat {
  unsigned number = 0;  ///< below exec::kMaxWefts
  unsigned subpartition = 0;
  unsigned cta_slot = 0;
  unsigned weft = 0;  ///< its id in the CTA
};

/// Cycles in which a weft does one thing, at one instruction.
struct Span {
  Seat seat;
  hw::Stall reason = hw::Stall::kSelected;
  unsigned pc = 0;
  Cycle from = 0;
  Cycle to = 0;
};

struct Issue {
  Seat seat;
  unsigned pc = 0;
  const exec::Weft& weft;
  const exec::Effects& effects;
};

/// A request for a register of another subpartition, in one cycle at the arbiter.
struct RemoteRequest {
  unsigned receiver = 0;
  unsigned address = 0;
  bool granted = false;
};

}  // namespace fiber::profile
