// Who has which of a subpartition's 512 registers.
#pragma once

#include <string>
#include <vector>

#include "models/isa/listing.hpp"

namespace fiber::compiler {

/// Consecutive wefts that need the same registers.
struct WeftGroup {
  unsigned first = 0;
  unsigned wefts = 0;
  unsigned registers = 0;  ///< of each
  isa::SourceLine role;    ///< line 0: they have none
};

/// What runs from one setfibernum to the next.
struct PhaseMap {
  isa::SourceLine source;
  unsigned fibers = 0;
  unsigned registers = 0;  ///< in use in the fullest subpartition, with the pool
  unsigned uniform_registers = 0;
  std::vector<WeftGroup> groups;
};

/// A tensor of the pool.
struct TensorMap {
  isa::SourceLine source;
  std::string shape;
  /// It has the registers from `first` to `first + registers - 1` of each subpartition in `subpartitions`.
  unsigned first = 0;
  unsigned registers = 0;
  std::vector<unsigned> subpartitions;
  std::vector<unsigned> phases;  ///< in which it has them, as indices of RegisterMap::phases
  /// If its values are in shared memory, and it has no registers.
  unsigned shared_bytes = 0;
  std::string why_shared;
};

struct RegisterMap {
  std::string kernel;
  unsigned launch_registers = 0;  ///< of each weft, until the first setfibernum
  unsigned pool_registers = 0;    ///< the lowest of each subpartition
  std::vector<TensorMap> tensors;
  std::vector<PhaseMap> phases;
};

/// A line for each group, indented.
std::string describe(const PhaseMap& phase);
std::string describe(const RegisterMap& map);

}  // namespace fiber::compiler
