// What the values that cross a SETFIBERNUM depend on.
#pragma once

#include <functional>
#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// Follows values through data, guards and branches, for all of a CTA's fibers. Fibers that exit do not
/// count, and all others meet at the next SETFIBERNUM. Valid until a block changes.
class Influence {
 public:
  explicit Influence(const Function& function);

  /// The registers that follow from a result of an instruction that `is_source`.
  [[nodiscard]] BitSet of(const std::function<bool(const Op&)>& is_source) const;
  /// The registers that may differ between two fibers of the CTA.
  [[nodiscard]] const BitSet& varying() const { return varying_; }
  /// Whether a SETFIBERNUM can follow the start of that block.
  [[nodiscard]] bool precedes_change(unsigned block) const { return precedes_change_.contains(block); }

 private:
  void find_controlled_blocks();

  const Function& function_;
  BitSet precedes_change_;
  std::vector<std::vector<unsigned>> controlled_;  ///< by the branch that ends each block
  BitSet varying_;
};

bool reads_any(const Op& op, const BitSet& registers);

}  // namespace fiber::compiler
