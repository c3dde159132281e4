#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tools/compiler/known_values.hpp"

namespace fiber::compiler {

Op uniform_and(const OpMaker& make, const isa::OperandText& result, const isa::OperandText& value,
               std::uint32_t mask);

/// Those that can run again within a phase, and any that lie between them.
BitSet blocks_in_loops(const Function& function);

/// `constant` plus each register times its factor.
struct Linear {
  std::map<Register, std::uint32_t> factors;
  std::uint32_t constant = 0;

  void add(const Sum& sum, std::uint32_t factor);
  auto operator<=>(const Linear&) const = default;
};

/// `linear`, plus a word of a table in constant memory, with only the bits of `mask` kept.
struct Formula {
  struct LookUp {
    unsigned bank = 0;
    unsigned offset = 0;
    unsigned bytes = 0;  ///< of the table: a power of two, at which the index wraps round
    Linear index;        ///< in bytes

    auto operator<=>(const LookUp&) const = default;
  };

  Linear linear;
  std::optional<LookUp> look_up;
  std::uint32_t mask = ~0U;

  [[nodiscard]] std::vector<Register> inputs() const;
  auto operator<=>(const Formula&) const = default;
};

/// Computes formulas of registers that all lanes agree on, on the uniform datapath.
class UniformValues {
 public:
  explicit UniformValues(Function& function);

  /// An immediate or a uniform register that has the value at the end of `ops`, which are on their way to be
  /// block `b`. In a loop it is computed wherever an input is, and so outside the loop if they are.
  isa::OperandText operand_for(const Formula& formula, const Op& user, unsigned b, std::vector<Op>& ops);

  [[nodiscard]] bool in_loop(unsigned b) const { return in_loops_.contains(b); }

  /// Adds the instructions that follow definitions. Those that no use needs are left as dead code.
  void insert();

 private:
  struct Follower {
    Register reg = 0;
    isa::SourceLine user;
  };

  Register copy_of(Register source, const isa::SourceLine& user);
  /// `result` is written by the last instruction alone.
  void compute(const Formula& formula, const Follower& result, std::vector<Op>& ops);
  isa::OperandText add_up(const Linear& linear, isa::OperandText sum, const isa::SourceLine& user,
                          std::vector<Op>& ops);
  isa::OperandText temporary();

  Function& function_;
  BitSet in_loops_;
  std::map<Register, Follower> copies_;  ///< of vector registers
  std::map<Formula, Follower> hoisted_;
};

}  // namespace fiber::compiler
