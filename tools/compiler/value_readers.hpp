#pragma once

#include <map>
#include <vector>

#include "tools/compiler/crossing_values.hpp"

namespace fiber::compiler {

/// The wefts in which a register's value may reach memory, a branch or another lane.
struct Readers {
  WeftSet wefts;
  const Op* use = nullptr;     ///< one of the first instructions to read it
  const Op* change = nullptr;  ///< the last SETFIBERNUM before that
};

using ReadersByRegister = std::map<Register, Readers>;

/// Liveness by weft, of the registers in `followed`, after each block that ends with a SETFIBERNUM.
std::map<unsigned, ReadersByRegister> find_readers(const Function& function, const std::vector<Stage>& stages,
                                                   const BitSet& followed, WeftConditions& conditions);

/// The wefts that may go from the end of a block to one of its successors.
WeftSet wefts_on_edge(const Block& block, std::size_t successor, WeftConditions& conditions);

}  // namespace fiber::compiler
