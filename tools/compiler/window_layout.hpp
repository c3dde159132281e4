// Where the wefts' windows lie among a subpartition's registers.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <vector>

#include "models/base/lanes.hpp"
#include "tools/compiler/op.hpp"
#include "tools/compiler/register_map.hpp"

namespace fiber::compiler {

inline constexpr unsigned kWindowGranule = 4;

using RegisterRows = std::bitset<kRegistersPerSubpartition>;
/// For each subpartition.
using TakenRegisters = std::array<RegisterRows, kSubpartitions>;

/// One more than the highest register of a subpartition that any of them has.
unsigned end_of(const std::vector<TensorMap>& tensors);

/// What tensors have in that phase, in whole aligned groups.
TakenRegisters taken_in(const std::vector<TensorMap>& tensors, unsigned phase);

struct WindowLayout {
  std::vector<unsigned> starts;  ///< for each weft
  std::vector<unsigned> sizes;
  bool by_row = true;  ///< wefts 4r to 4r + 3, one in each subpartition, have the same start and size
};

/// Gives each weft `sizes[weft]` registers that are not taken, if there is room.
std::optional<WindowLayout> lay_out_windows(const std::vector<unsigned>& sizes, const TakenRegisters& taken);

/// Sets each weft's window. It uses physical uniform registers, so none may be live.
std::vector<Op> window_setup(const OpMaker& make, const WindowLayout& layout);

}  // namespace fiber::compiler
