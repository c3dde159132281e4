// Decides whether a kernel needs one of its waits or sets, without the help of `--check`: it looks for an
// order of the wefts in which the kernel, less that instruction, goes wrong.
#pragma once

#include <cstdint>
#include <vector>

#include "models/exec/effects.hpp"
#include "models/exec/grid.hpp"

namespace fiber::fuzz {

/// What a weft did to something that others can see.
struct Action {
  enum class Kind : std::uint8_t { kRead, kWrite, kWait, kSet };

  Kind kind = Kind::kRead;
  unsigned pc = 0;
  unsigned place = 0;    ///< a register, or after those a word of shared memory
  unsigned version = 0;  ///< which write this is, or reads
  exec::BusyBits bits;
};

struct Trace {
  /// Each weft's actions from one barrier or SETFIBERNUM to the next.
  using Epoch = std::vector<std::vector<Action>>;

  std::vector<Epoch> epochs;
  unsigned places = 0;
};

/// Runs a kernel of one CTA that ends, whose barriers are all for the whole CTA, and that does no
/// asynchronous work.
Trace record(exec::Grid grid);

enum class Need : std::uint8_t {
  kNeverRuns,
  kNotNeeded,  ///< as the last release of a ring, or a wait that others imply
  kNeeded,     ///< in some order the wefts deadlock, or a read sees another write
  /// Needed, but every order reads the same wrong values. What is left is a sound kernel with another
  /// meaning.
  kChangesMeaning,
};

/// Of the wait or set at `pc`, on the trace's input.
Need need_of(const Trace& trace, unsigned pc);

}  // namespace fiber::fuzz
