// What a kernel's scoreboards must count, and what it costs when two such things share one.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "models/control/code.hpp"

namespace fiber::compiler {

/// Something to wait for: that an instruction has read its sources, or written its results.
struct Event {
  unsigned op = 0;
  bool results = false;
  unsigned usual_cycles = 0;      ///< a guess, for choices that affect only speed
  std::vector<unsigned> waiters;  ///< on each path, the first instruction that needs it
  /// By other event: about the cycles lost if they share a scoreboard, since a wait for one is then a wait
  /// for both. Those inside loops count for more.
  std::map<unsigned, std::uint64_t> rivals;
};

/// Only those that some instruction waits for, in the order of the listing.
std::vector<Event> find_events(const control::Code& code);

}  // namespace fiber::compiler
