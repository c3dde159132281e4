// What one weft does in one phase, as far as that follows from its id.
#pragma once

#include <vector>

#include "tools/compiler/evaluator.hpp"
#include "tools/compiler/known_values.hpp"

namespace fiber::compiler {

/// Constant propagation that leaves out the branches and guards which the weft's id rules out. Valid until a
/// block changes.
class WeftValues {
 public:
  /// Follows only `wanted`, the conditions of branches, and what they are made of.
  WeftValues(const Function& function, std::vector<Register> wanted);

  /// For the phase that starts after block `opener`. What follows answers for the last call.
  void solve(unsigned opener, unsigned weft);

  [[nodiscard]] const BitSet& blocks() const { return reached_; }
  [[nodiscard]] bool may_run(const Op& op) const;
  [[nodiscard]] KnownBits bits_of(const Sum& sum) const;

 private:
  [[nodiscard]] std::optional<KnownBits> guard_of(const Op& op) const;
  /// Returns whether less is known now.
  bool step(const Op& op);
  bool step_out_of(unsigned b);
  bool give_up_on_unseen_inputs();

  const Function& function_;
  Evaluator evaluator_;
  std::vector<std::vector<const Op*>> followed_;  ///< by block
  RegisterBits initial_;
  unsigned weft_ = 0;
  BitSet counted_;  ///< blocks whose definitions count
  BitSet reached_;
  RegisterBits bits_;
};

}  // namespace fiber::compiler
