#include "tools/compiler/known_values.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace fiber::compiler {
namespace {

using isa::OperandKind;

constexpr unsigned kWordBits = 32;

std::uint32_t low_mask(unsigned count) { return count >= kWordBits ? ~0U : (1U << count) - 1; }

LowBits low(unsigned count, std::uint32_t value) {
  return {std::min(count, kWordBits), value & low_mask(count)};
}

LowBits exactly(std::uint32_t value) { return {kWordBits, value}; }

unsigned low_zeros(LowBits bits) { return std::min<unsigned>(bits.count, std::countr_zero(bits.value)); }

/// What holds of a number that is one or the other.
LowBits either(LowBits a, LowBits b) {
  return low(std::min({a.count, b.count, static_cast<unsigned>(std::countr_zero(a.value ^ b.value))}),
             a.value);
}

/// A bit of the result is known if all rows of the table that its inputs allow agree.
LowBits logic(const std::array<LowBits, 3>& inputs, std::uint32_t table) {
  std::array<std::uint32_t, 2> may_be{};
  for (unsigned row = 0; row < 8; ++row) {
    std::uint32_t possible = ~0U;
    for (unsigned i = 0; i < inputs.size(); ++i) {
      const bool one = (row >> (2 - i) & 1) != 0;
      possible &= ~low_mask(inputs[i].count) | (one ? inputs[i].value : ~inputs[i].value);
    }
    may_be[table >> row & 1] |= possible;
  }
  return low(std::countr_zero(may_be[0] & may_be[1]), may_be[1]);
}

LowBits shifted_left(LowBits bits, LowBits distance) {
  if (!distance.constant()) return {low_zeros(bits), 0};
  return distance.value < kWordBits ? bits * exactly(1U << distance.value) : LowBits{};
}

bool is_register(const isa::OperandText& operand) {
  return operand.kind == OperandKind::kRegister || operand.kind == OperandKind::kUniformRegister;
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
std::vector<const isa::OperandText*> inputs_of(const Op& op) {
  std::vector<const isa::OperandText*> inputs;
  for (std::size_t i = 1; i < op.text().operands.size(); ++i) {
    const OperandKind kind = op.operand(i).kind;
    if (kind != OperandKind::kPredicate && kind != OperandKind::kUniformPredicate)
      inputs.push_back(&op.operand(i));
  }
  return inputs;
}

/// The operands that it adds up, if that is all it does.
std::vector<const isa::OperandText*> addends_of(const Op& op) {
  if (op.copied() != nullptr) return {op.copied()};
  const std::vector<const isa::OperandText*> inputs = inputs_of(op);
  if (vector_opcode(op) == "IADD3" || op.opcode() == "VIADD") return inputs;
  if (op.opcode() == "IMAD" && op.has("IADD")) return {inputs[0], inputs[2]};
  return {};
}

unsigned scale_of(const isa::OperandText& address) {
  for (const std::string& suffix : address.suffixes) {
    if (suffix.starts_with('X')) return std::countr_zero(std::stoul(suffix.substr(1)));
  }
  return 0;
}

}  // namespace

LowBits operator+(LowBits a, LowBits b) { return low(std::min(a.count, b.count), a.value + b.value); }

LowBits operator*(LowBits a, LowBits b) {
  return low(std::min(a.count + low_zeros(b), b.count + low_zeros(a)), a.value * b.value);
}

KnownValues::KnownValues(const Function& function)
    : definitions_(function.definitions()), bits_(function.register_count()) {
  for (Register reg = 0; reg < bits_.size(); ++reg) {
    if (definitions_[reg].empty()) bits_[reg] = LowBits{};
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (Register reg = kFirstVirtual; reg < bits_.size(); ++reg) {
      for (const Op* op : definitions_[reg]) {
        const bool zeroes = op->opcode() == "CS2R" && op->operand(1).name == "SRZ";
        std::optional<LowBits> bits = zeroes                     ? exactly(0)
                                      : is_main_result(*op, reg) ? result_bits(*op)
                                                                 : LowBits{};
        if (!bits) continue;
        if (bits_[reg]) bits = either(*bits, *bits_[reg]);
        changed |= bits != bits_[reg];
        bits_[reg] = bits;
      }
    }
  }
}

std::optional<LowBits> KnownValues::operand_bits(const isa::OperandText& operand) const {
  if (operand.kind == OperandKind::kInteger) return exactly(static_cast<std::uint32_t>(operand.value));
  if (!is_register(operand)) return LowBits{};
  const std::optional<LowBits> bits = is_zero(operand) ? exactly(0) : bits_[operand.index];
  if (!bits || !(operand.negate || operand.invert)) return bits;
  return low(bits->count, operand.negate ? -bits->value : ~bits->value);
}

std::optional<LowBits> KnownValues::result_bits(const Op& op) const {
  std::vector<LowBits> in;
  for (const isa::OperandText* input : inputs_of(op)) {
    const std::optional<LowBits> bits = operand_bits(*input);
    if (!bits) return std::nullopt;
    in.push_back(*bits);
  }
  const std::string_view opcode = vector_opcode(op);
  if (opcode == "MOV" || opcode == "R2UR" || opcode == "SHFL") return in[0];
  if (opcode == "VIADD" && op.text().modifiers.empty()) return in[0] + in[1];
  if (opcode == "IADD3") return in[0] + in[1] + in[2];
  if (opcode == "IMAD") return in[0] * in[1] + in[2];
  if (opcode == "LEA") return shifted_left(in[0], in[2]) + in[1];
  if (opcode == "SHF" && op.has("L")) return shifted_left(in[0], in[1]);
  if (opcode == "LOP3") return logic({in[0], in[1], in[2]}, in[3].value);
  if (opcode == "SEL" || opcode == "IMNMX" || opcode == "VIMNMX") return either(in[0], in[1]);
  // ptxas loads a constant with HFMA2.MMA -RZ, RZ, high, low when the integer pipes are busy.
  if (opcode == "HFMA2" && is_zero(op.operand(1)) && op.operand(1).negate && is_zero(op.operand(2)) &&
      op.operand(3).kind == OperandKind::kFloat) {
    return exactly(static_cast<std::uint32_t>(op.decoded().operand_slots[3].value));
  }
  return LowBits{};
}

LowBits KnownValues::low_bits(const Sum::Term& term) const {
  return bits_[term.reg].value_or(LowBits{}) * exactly(1U << term.shift);
}

Sum KnownValues::sum_of(const isa::OperandText& operand) const {
  Sum sum{.constant = static_cast<std::uint32_t>(operand.value)};
  if (operand.kind != OperandKind::kInteger && operand.index >= kFirstVirtual) {
    add_term({operand.index, scale_of(operand)}, sum);
  }
  if (operand.uniform && *operand.uniform >= kFirstVirtual) add_term({*operand.uniform, 0}, sum);
  return sum;
}

void KnownValues::add_term(Sum::Term term, Sum& sum) const {
  if (const LowBits bits = low_bits(term); bits.constant()) {
    sum.constant += bits.value;
    return;
  }
  // With one definition each, the addend still has the value that went into the sum.
  const auto defined_once = [&](Register reg) { return definitions_[reg].size() == 1; };
  std::uint32_t constant = 0;
  std::vector<const isa::OperandText*> variables;
  if (defined_once(term.reg) && is_main_result(*definitions_[term.reg][0], term.reg)) {
    for (const isa::OperandText* addend : addends_of(*definitions_[term.reg][0])) {
      const LowBits bits = operand_bits(*addend).value_or(LowBits{});
      if (bits.constant()) {
        constant += bits.value;
      } else {
        variables.push_back(addend);
      }
    }
  }
  const isa::OperandText* variable = variables.size() == 1 ? variables[0] : nullptr;
  if (variable != nullptr && is_register(*variable) && !variable->negate && defined_once(variable->index) &&
      bits_[variable->index]) {
    sum.constant += constant << term.shift;
    add_term({variable->index, term.shift}, sum);
  } else {
    sum.terms.push_back(term);
  }
}

}  // namespace fiber::compiler
