#include <algorithm>
#include <iterator>

#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

constexpr unsigned kOr = 0xfc;
constexpr unsigned kByteBits = 8;

/// Makes an instruction's replacements on its own datapath.
class Unpacker {
 public:
  Unpacker(const Op& op, Function& function)
      : op_(op), function_(function), make_(function.maker_for(op)), uniform_(op.opcode().starts_with('U')) {}

  /// P2R d, PR, a, mask
  [[nodiscard]] std::vector<Op> packed() const {
    const unsigned shift = kByteBits * op_.decoded().modifiers.mode;
    const auto mask = static_cast<std::uint32_t>(op_.decoded()[1].value);
    // Each predicate will be a guard, so the instruction's own guard needs a step of its own.
    const isa::OperandText word = op_.guarded() ? temporary() : op_.operand(0);
    std::vector<Op> ops;
    if (op_.operand(2) != zero() || mask == 0) {
      ops.push_back(logic({word, op_.operand(2)}, ~(mask << shift), kTableOfAnd, {}));
    }
    for_each_bit(mask, [&](unsigned index) {
      const std::uint32_t bit = 1U << (shift + index);
      ops.push_back(ops.empty() ? make_(spelt("SEL"), {word, zero(), immediate(bit), flag(index, true)})
                                : logic({word, word}, bit, kOr, flag(index)));
    });
    if (op_.guarded()) ops.push_back(make_(spelt("MOV"), {op_.operand(0), word}, op_.text().guard));
    return ops;
  }

  /// R2P PR, a, mask
  [[nodiscard]] std::vector<Op> unpacked() const {
    const unsigned shift = kByteBits * op_.decoded()[1].variant;
    isa::OperandText word = op_.operand(1);
    word.suffixes.clear();
    std::vector<Op> ops;
    for_each_bit(op_.decoded()[0].value, [&](unsigned index) {
      ops.push_back(logic({flag(index), zero(), word}, 1U << (shift + index), kTableOfAnd, op_.text().guard));
    });
    // The guard may be among them.
    std::ranges::stable_partition(
        ops, [](const Op& op) { return op.writes().empty() || !op.reads(op.writes().front()); });
    return ops;
  }

 private:
  [[nodiscard]] std::string spelt(const char* mnemonic) const {
    return std::string(uniform_ ? "U" : "") + mnemonic;
  }
  [[nodiscard]] isa::OperandText zero() const {
    return uniform_ ? uniform_register(isa::kURZ) : vector_register(isa::kRZ);
  }
  [[nodiscard]] isa::OperandText flag(unsigned index, bool inverted = false) const {
    return uniform_ ? uniform_predicate(index, inverted) : predicate(index, inverted);
  }
  [[nodiscard]] isa::OperandText temporary() const {
    return uniform_ ? uniform_register(function_.add_tuple(File::kUniform))
                    : vector_register(function_.add_tuple(File::kVector));
  }

  /// `operands` are the destinations and the first source.
  [[nodiscard]] Op logic(std::vector<isa::OperandText> operands, std::uint32_t bits, unsigned table,
                         const std::optional<isa::OperandText>& guard) const {
    operands.insert(operands.end(), {immediate(bits), zero(), immediate(table), flag(isa::kPT, true)});
    return make_(spelt("LOP3.LUT"), std::move(operands), guard);
  }

  const Op& op_;
  Function& function_;
  OpMaker make_;
  bool uniform_;
};

bool packs(const Op& op) { return op.opcode() == "P2R" || op.opcode() == "UP2UR"; }
bool unpacks(const Op& op) { return op.opcode() == "R2P" || op.opcode() == "UR2UP"; }

}  // namespace

void unpack_predicates(Function& function) {
  for (Block& block : function.blocks) {
    std::vector<Op> ops;
    for (Op& op : block.ops) {
      if (packs(op) || unpacks(op)) {
        const Unpacker unpacker(op, function);
        std::ranges::move(packs(op) ? unpacker.packed() : unpacker.unpacked(), std::back_inserter(ops));
      } else {
        ops.push_back(std::move(op));
      }
    }
    block.ops = std::move(ops);
  }
}

}  // namespace fiber::compiler
