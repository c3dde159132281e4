#pragma once

#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// Which phase can follow which. They are numbered as their SETFIBERNUMs come in the listing.
class PhaseGraph {
 public:
  explicit PhaseGraph(const Function& function);

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(openers_.size()); }
  /// The block that ends with its SETFIBERNUM.
  [[nodiscard]] unsigned opener(unsigned phase) const { return openers_[phase]; }
  [[nodiscard]] const BitSet& predecessors(unsigned phase) const { return predecessors_[phase]; }
  [[nodiscard]] bool is_entered_from(unsigned phase, BitSet phases) const;
  /// Those phases, and all that can come after one.
  [[nodiscard]] BitSet from(BitSet phases) const;
  /// Those phases, and all that can come before one.
  [[nodiscard]] BitSet towards(BitSet phases) const;

 private:
  std::vector<unsigned> openers_;
  std::vector<BitSet> predecessors_;
};

}  // namespace fiber::compiler
