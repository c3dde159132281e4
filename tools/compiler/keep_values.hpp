#pragma once

#include <vector>

#include "tools/compiler/crossing_values.hpp"
#include "tools/compiler/register_map.hpp"

namespace fiber::compiler {

/// The room that kept values may take.
struct KeepingRoom {
  unsigned first_register = 0;  ///< of each subpartition; from there to its last
  unsigned shared_offset = 0;   ///< within the kernel's added shared memory
};

struct KeptValues {
  std::vector<std::vector<KeptMap>> by_phase;           ///< across each SETFIBERNUM
  std::vector<TensorMap> registers;                     ///< that windows must leave alone
  unsigned launch_ceiling = kRegistersPerSubpartition;  ///< the launch's windows must end by this register
  unsigned shared_end = 0;
  unsigned launch_wefts = 0;  ///< that must exist, since their values are kept
};

/// Saves the values that live across each SETFIBERNUM, and restores them in the phases that use them.
/// Afterwards no register is live across one. Those of each fiber wait in registers as far as there is room,
/// and all others in shared memory.
KeptValues keep_values(Function& function, const std::vector<Stage>& stages, const CrossingValues& crossing,
                       const KeepingRoom& room);

}  // namespace fiber::compiler
