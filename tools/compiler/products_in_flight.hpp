#pragma once

#include <map>
#include <vector>

#include "tools/compiler/function.hpp"

namespace fiber::compiler {

/// A warpgroup's products (HGMMA and its kin) go on using their accumulators, and an A in registers, until
/// the WARPGROUP.DEPBAR that covers them. This follows them along all paths. Valid until a block changes.
class ProductsInFlight {
 public:
  explicit ProductsInFlight(const Function& function);

  /// The registers that products may be using when that instruction issues, or null if there are none.
  [[nodiscard]] const BitSet* registers_before(unsigned block, std::size_t at) const;
  /// The runs that are free again after a WARPGROUP.DEPBAR. Accumulators are `written`.
  [[nodiscard]] std::vector<Run> released_by(const Op& wait) const;

 private:
  struct Stretch {
    std::size_t start = 0;  ///< the first of the instructions that see these registers in use
    std::optional<BitSet> registers;
  };

  std::vector<std::vector<Stretch>> stretches_;  ///< of each block
  std::map<const Op*, std::vector<Run>> released_;
};

/// The vector registers that a product uses until it is over.
std::vector<Run> runs_in_flight(const Op& product);

}  // namespace fiber::compiler
