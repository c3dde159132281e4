// The values that live across a SETFIBERNUM, and who needs them.
#pragma once

#include <exception>
#include <map>
#include <vector>

#include "tools/compiler/phases.hpp"
#include "tools/compiler/weft_conditions.hpp"

namespace fiber::compiler {

/// nvcc takes fiber::id() to be the same throughout a kernel. This says that it may have acted on that across
/// a setfibernum, and that the source must be compiled again with kFreshIds defined.
struct StaleIds : InputError {
  using InputError::InputError;
};

inline constexpr const char* kFreshIds = "FIBER_FRESH_IDS";

/// The launch, or a phase.
struct Stage {
  BitSet blocks;
  std::vector<WeftSet> runners;  ///< of each block
  unsigned start = 0;
  unsigned wefts = 0;                     ///< that are sure to be there
  std::vector<unsigned> closers;          ///< its blocks that end with a SETFIBERNUM
  std::map<Register, const Op*> writers;  ///< of each register that it writes
};

/// The launch, and then the phases in their order. Valid until a block changes.
std::vector<Stage> stages_of(const Function& function, unsigned launch_threads);

struct CrossingValues {
  std::vector<BitSet> live;  ///< after each block
  /// The wefts that need their own. Any other value that crosses is the same in the whole CTA.
  std::map<Register, WeftSet> per_fiber;
  BitSet varying;  ///< the registers that may differ between fibers
  /// The values that some fiber needs after a block's SETFIBERNUM and cannot have, and the error for one.
  std::map<unsigned, BitSet> lost;
  std::exception_ptr error;
};

/// Throws StaleIds.
CrossingValues find_crossing_values(const Function& function, const std::vector<Stage>& stages,
                                    bool fresh_ids);

/// ptxas may schedule a phase's arithmetic in the phase before it, which other fibers run. This moves what
/// computes the lost values back past the SETFIBERNUM, and returns whether there was any.
bool postpone_arithmetic(Function& function, const CrossingValues& crossing);

}  // namespace fiber::compiler
