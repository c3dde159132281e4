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

/// Values that live across a setfibernum, and wait in one place.
struct KeptMap {
  unsigned values = 0;          ///< of 32 bits each
  std::vector<unsigned> lines;  ///< that compute them
  unsigned first_weft = 0;
  unsigned wefts = 0;  ///< whose fibers each have their own; 0: they are the same in the whole CTA
  /// As a tensor's, in each subpartition. With no registers, they are in shared memory.
  unsigned first = 0;
  unsigned registers = 0;
};

/// What runs from one setfibernum to the next.
struct PhaseMap {
  isa::SourceLine source;
  unsigned fibers = 0;
  unsigned registers = 0;  ///< in use in the fullest subpartition, with the pool
  unsigned uniform_registers = 0;
  std::vector<WeftGroup> groups;
  std::vector<KeptMap> kept;  ///< across its setfibernum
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
  unsigned pool_registers = 0;    ///< the tensors lie within so many, from register 0
  std::vector<TensorMap> tensors;
  std::vector<PhaseMap> phases;
};

/// An indented line for each group, tensor and kept value of one phase.
std::string describe(const RegisterMap& map, std::size_t phase);
std::string describe(const RegisterMap& map);

}  // namespace fiber::compiler
