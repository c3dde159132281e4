#include "tools/compiler/known_bits.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "models/base/lanes.hpp"

namespace fiber::compiler {
namespace {

using isa::OperandKind;

constexpr unsigned kWordBits = 32;
constexpr KnownBits kEitherWay{~1U, 0};  ///< of a predicate

std::uint32_t low_mask(unsigned count) { return count >= kWordBits ? ~0U : (1U << count) - 1; }

KnownBits known(std::uint32_t mask, std::uint32_t value) { return {mask, value & mask}; }

unsigned low_zeros(KnownBits bits) { return std::countr_zero(bits.largest()); }

/// A bit of the result is known if all rows of the table that its inputs allow agree.
KnownBits logic(const std::array<KnownBits, 3>& inputs, std::uint32_t table) {
  std::array<std::uint32_t, 2> may_be{};
  for (unsigned row = 0; row < 8; ++row) {
    std::uint32_t possible = ~0U;
    for (unsigned i = 0; i < inputs.size(); ++i) {
      const bool one = (row >> (2 - i) & 1) != 0;
      possible &= ~inputs[i].mask | (one ? inputs[i].value : ~inputs[i].value);
    }
    may_be[table >> row & 1] |= possible;
  }
  return known(~(may_be[0] & may_be[1]), may_be[1]);
}

KnownBits predicate_logic(const std::array<KnownBits, 3>& inputs, std::uint32_t table) {
  const KnownBits bits = logic(inputs, table);
  return {bits.mask | ~1U, bits.value & 1};
}

KnownBits shifted_left(KnownBits bits, KnownBits distance) {
  if (!distance.constant()) return {low_mask(low_zeros(bits)), 0};
  if (distance.value >= kWordBits) return {};
  return {bits.mask << distance.value | low_mask(distance.value), bits.value << distance.value};
}

KnownBits shifted_right(KnownBits bits, KnownBits distance) {
  if (!distance.constant() || distance.value >= kWordBits) return {};
  return {~(~bits.mask >> distance.value), bits.value >> distance.value};
}

bool is_predicate(const isa::OperandText& operand) {
  return operand.kind == OperandKind::kPredicate || operand.kind == OperandKind::kUniformPredicate;
}

bool is_zero(const isa::OperandText& operand) {
  return is_register(operand) && operand.index < kFirstVirtual;
}

/// The uniform datapath's instructions mean what their namesakes do.
std::string_view vector_opcode(const Op& op) {
  return std::string_view(op.opcode()).substr(op.opcode().starts_with('U') ? 1 : 0);
}

/// Operand 0, and so not a carry or the upper half of a pair.
bool is_main_result(const Op& op, Register reg) {
  return is_register(op.operand(0)) && op.operand(0).index == reg && !op.has("X") && !op.has("HI");
}

/// Its inputs that are numbers.
Operands inputs_of(const Op& op) {
  Operands inputs;
  for (std::size_t i = 1; i < op.text().operands.size(); ++i) {
    if (!is_predicate(op.operand(i))) inputs.push_back(&op.operand(i));
  }
  return inputs;
}

bool adds_words(const Op& op) { return op.opcode() == "VIADD" && op.text().modifiers.empty(); }

/// Whether its result is one of its first two operands, whole.
bool selects(const Op& op) {
  if (op.opcode() != "VIMNMX") return vector_opcode(op) == "SEL" || op.opcode() == "IMNMX";
  return op.text().modifiers.size() == (op.has("U32") ? 1 : 0);
}

KnownBits word_bits(const Op& op, const std::vector<KnownBits>& in) {
  const std::string_view opcode = vector_opcode(op);
  if (opcode == "MOV" || opcode == "R2UR") return in[0];
  if (adds_words(op)) return in[0] + in[1];
  if (opcode == "IADD3") return in[0] + in[1] + in[2];
  if (opcode == "IMAD") return in[0] * in[1] + in[2];
  if (opcode == "LEA") return shifted_left(in[0], in[2]) + in[1];
  if (opcode == "SHF" && op.has("L")) return shifted_left(in[0], in[1]);
  if (opcode == "LOP3") return logic({in[0], in[1], in[2]}, in[3].value);
  if (selects(op)) return either(in[0], in[1]);
  if (op.operand(1).name == "SR_WEFTID") return {~(kSubpartitions * kMaxWeftsPerSubpartition - 1), 0};
  // ptxas loads a constant with HFMA2.MMA -RZ, RZ, high, low when the integer pipes are busy.
  if (opcode == "HFMA2" && is_zero(op.operand(1)) && op.operand(1).negate && is_zero(op.operand(2)) &&
      op.operand(3).kind == OperandKind::kFloat) {
    return exactly(static_cast<std::uint32_t>(op.decoded().operand_slots[3].value));
  }
  return {};
}

/// A comparison's outcome is not worked out, but what it is joined with may settle the result.
std::optional<KnownBits> predicate_bits(const Op& op, const RegisterBits& registers) {
  constexpr std::uint32_t kOr = 0xfc;
  if (vector_opcode(op) == "PLOP3") {
    const auto [a, b, c] =
        std::array{operand_bits(op.operand(2), registers), operand_bits(op.operand(3), registers),
                   operand_bits(op.operand(4), registers)};
    if (!a || !b || !c) return std::nullopt;
    return predicate_logic({*a, *b, *c}, static_cast<std::uint32_t>(op.operand(5).value));
  }
  if (!op.opcode().ends_with("SETP") || !(op.has("AND") || op.has("OR"))) return kEitherWay;
  const auto joined = std::find_if(op.text().operands.begin() + 2, op.text().operands.end(), is_predicate);
  const std::optional<KnownBits> other =
      joined == op.text().operands.end() ? kEitherWay : operand_bits(*joined, registers);
  if (!other) return std::nullopt;
  return predicate_logic({kEitherWay, *other, kEitherWay}, op.has("AND") ? kTableOfAnd : kOr);
}

}  // namespace

KnownBits either(KnownBits a, KnownBits b) { return known(a.mask & b.mask & ~(a.value ^ b.value), a.value); }

// A carry is known where the smallest and the largest sum agree on it.
KnownBits operator+(KnownBits a, KnownBits b) {
  const std::uint32_t least = a.value + b.value;
  const std::uint32_t fewest_carries = least ^ a.value ^ b.value;
  const std::uint32_t most_carries = (a.largest() + b.largest()) ^ a.largest() ^ b.largest();
  return known(a.mask & b.mask & ~(fewest_carries ^ most_carries), least);
}

KnownBits operator*(KnownBits a, KnownBits b) {
  if (a.constant() && b.constant()) return exactly(a.value * b.value);
  if (std::popcount(a.largest()) < std::popcount(b.largest())) std::swap(a, b);
  if (b.mask == 0) return {low_mask(low_zeros(a)), 0};
  KnownBits product = exactly(0);
  for_each_bit(b.largest(), [&](unsigned position) {
    const KnownBits addend = shifted_left(a, exactly(position));
    product = product + ((b.mask >> position & 1) != 0 ? addend : either(addend, exactly(0)));
  });
  return product;
}

std::optional<KnownBits> operand_bits(const isa::OperandText& operand, const RegisterBits& registers) {
  if (operand.kind == OperandKind::kInteger) return exactly(static_cast<std::uint32_t>(operand.value));
  if (is_predicate(operand)) {
    const std::optional<KnownBits> bits =
        operand.index < kFirstVirtual ? exactly(1) : registers[operand.index];
    if (!bits) return bits;
    return (bits->mask & 1) == 0 ? kEitherWay : exactly(bits->value ^ (operand.invert ? 1 : 0));
  }
  if (!is_register(operand) || !operand.suffixes.empty()) return KnownBits{};
  const std::optional<KnownBits> bits = is_zero(operand) ? exactly(0) : registers[operand.index];
  if (!bits || !(operand.negate || operand.invert)) return bits;
  return known(bits->mask, ~bits->value) + exactly(operand.negate ? 1 : 0);
}

std::optional<KnownBits> result_bits(const Op& op, Register reg, const RegisterBits& registers) {
  if (op.text().operands.size() < 2) return KnownBits{};
  if (op.opcode() == "CS2R" && op.operand(1).name == "SRZ") return exactly(0);
  if (is_predicate(op.operand(0)) && op.operand(0).index == reg) return predicate_bits(op, registers);
  std::vector<KnownBits> in;
  for (const isa::OperandText* input : inputs_of(op)) {
    const std::optional<KnownBits> bits = operand_bits(*input, registers);
    if (!bits) return std::nullopt;
    in.push_back(*bits);
  }
  // SHFL has a predicate before its result.
  if (op.opcode() == "SHFL" && op.operand(1).index == reg) return in[1];
  if (vector_opcode(op) == "SHF" && op.has("R") && op.has("U32") && op.has("HI"))
    return shifted_right(in[2], in[1]);
  return is_main_result(op, reg) ? word_bits(op, in) : KnownBits{};
}

bool is_register(const isa::OperandText& operand) {
  return operand.kind == OperandKind::kRegister || operand.kind == OperandKind::kUniformRegister;
}

Operands addends_of(const Op& op, Register reg) {
  if (!is_main_result(op, reg)) return {};
  if (op.copied() != nullptr) return {op.copied()};
  const Operands inputs = inputs_of(op);
  if (vector_opcode(op) == "IADD3" || adds_words(op)) return inputs;
  if (op.opcode() == "IMAD" && op.has("IADD")) return {inputs[0], inputs[2]};
  return {};
}

Operands unscaled_inputs_of(const Op& op, Register reg) {
  const std::string_view opcode = vector_opcode(op);
  if (opcode == "LEA" && op.operand(0).index == reg) return {inputs_of(op)[1]};
  if (!is_main_result(op, reg)) return {};
  if (opcode == "R2UR") return inputs_of(op);
  if (opcode == "IMAD" && !op.has("IADD")) return {inputs_of(op)[2]};
  return addends_of(op, reg);
}

}  // namespace fiber::compiler
