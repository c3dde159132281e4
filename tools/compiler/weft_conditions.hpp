#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "models/base/lanes.hpp"
#include "tools/compiler/evaluator.hpp"
#include "tools/compiler/function.hpp"

namespace fiber::compiler {

using WeftSet = std::bitset<std::size_t{kSubpartitions} * kMaxWeftsPerSubpartition>;

/// Wefts 0 to `count` - 1.
inline WeftSet first_wefts(unsigned count) { return ~WeftSet() >> (WeftSet().size() - count); }

/// Works out, fiber by fiber, the predicates that follow from ids and constants alone, such as
/// `fiber::id() < 128`. Valid until a block changes.
class WeftConditions {
 public:
  /// It knows nothing of wefts beyond the first `wefts`.
  WeftConditions(const Function& function, unsigned wefts);

  /// The wefts in which some lane may find that predicate to be `value`.
  WeftSet may_be(const isa::OperandText& predicate, bool value);
  /// Likewise for an instruction's guard.
  WeftSet may_run(const Op& op, bool runs = true);

 private:
  using Values = std::vector<std::uint32_t>;  ///< for each fiber; empty: unknown

  const Values& values_of(Register reg);
  Values compute(const Op& op, Register reg);

  unsigned fibers_;
  std::vector<std::vector<const Op*>> definitions_;
  Evaluator evaluator_;
  RegisterBits sources_;
  std::map<Register, Values> values_;
  std::map<std::pair<Register, bool>, WeftSet> answers_;
};

}  // namespace fiber::compiler
