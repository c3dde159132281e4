#pragma once

#include <map>
#include <memory>
#include <optional>

#include "tools/compiler/known_bits.hpp"

namespace fiber::compiler {

/// Works out instructions whose inputs are all constants, with the model's own semantics.
class Evaluator {
 public:
  explicit Evaluator(isa::Architecture architecture);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator();

  /// A value for each of `op.writes()`, whatever its guard. Nothing if it reads more than constant registers
  /// and immediates. The instruction must stay where it is.
  std::optional<std::vector<std::uint32_t>> results(const Op& op, const RegisterBits& registers);

 private:
  struct Machine;

  std::unique_ptr<Machine> machine_;
  std::map<const Op*, std::optional<Op>> runnable_;  ///< each with physical registers
};

}  // namespace fiber::compiler
