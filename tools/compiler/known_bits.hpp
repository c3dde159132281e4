// Integer arithmetic on numbers of which only some bits are known.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/compiler/op.hpp"

namespace fiber::compiler {

/// The bits of a number that are in `mask` are those of `value`, whose other bits are 0.
struct KnownBits {
  std::uint32_t mask = 0;
  std::uint32_t value = 0;

  [[nodiscard]] bool constant() const { return mask == ~0U; }
  [[nodiscard]] bool allows(std::uint32_t number) const { return (number & mask) == value; }
  [[nodiscard]] std::uint32_t largest() const { return value | ~mask; }
  auto operator<=>(const KnownBits&) const = default;
};

constexpr KnownBits exactly(std::uint32_t value) { return {~0U, value}; }
/// What holds of a number that is one or the other.
KnownBits either(KnownBits a, KnownBits b);
KnownBits operator+(KnownBits a, KnownBits b);
KnownBits operator*(KnownBits a, KnownBits b);

/// For each virtual register; a predicate is 0 or 1. Empty: no definition has been seen yet.
using RegisterBits = std::vector<std::optional<KnownBits>>;

std::optional<KnownBits> operand_bits(const isa::OperandText& operand, const RegisterBits& registers);
/// What `op` writes to `reg`. Empty if an input is.
std::optional<KnownBits> result_bits(const Op& op, Register reg, const RegisterBits& registers);

using Operands = std::vector<const isa::OperandText*>;

/// A vector or uniform register.
bool is_register(const isa::OperandText& operand);
/// The operands that it adds up into `reg`, if that is all it does.
Operands addends_of(const Op& op, Register reg);
/// The operands that go into `reg` as they are, whatever else does.
Operands unscaled_inputs_of(const Op& op, Register reg);

}  // namespace fiber::compiler
