#include "models/check/uses.hpp"

#include <algorithm>

#include "models/exec/ops/matrix_product.hpp"

namespace fiber::check {
namespace {

using isa::OpClass;
using isa::OperandKind;

/// The lanes in which the instruction's predicate operand is true, or all if it has none.
LaneMask enabled_lanes(const exec::Step& step) {
  for (const isa::Operand& operand : step.instruction.operands()) {
    const bool uniform = operand.kind == OperandKind::kUniformPredicate;
    if (operand.access != isa::Access::kRead || !(uniform || operand.kind == OperandKind::kPredicate))
      continue;
    const LaneMask holds = (uniform ? step.weft.uniform_predicates : step.weft.predicates)[operand.index];
    return operand.invert ? ~holds : holds;
  }
  return kAllLanes;
}

std::uint32_t stored_bits(const isa::Statement& text) {
  for (const std::string& modifier : text.modifiers) {
    if (modifier == "U8" || modifier == "S8") return 0xff;
    if (modifier == "U16" || modifier == "S16") return 0xffff;
  }
  return ~std::uint32_t{0};
}

LaneMask addressing_lanes(const exec::Step& step, const isa::Statement& text, const control::Access& source) {
  const isa::Instruction& instruction = step.instruction;
  if (text.opcode == "LDSM" || text.opcode == "STSM") {
    const unsigned matrices = instruction[text.opcode == "LDSM" ? 0 : 1].width;
    return kAllLanes >> (kLanes - exec::kMatrixRows * matrices);
  }
  // A copy writes zeros where its predicate is false, so only its source is left out there.
  const bool is_destination = instruction.op_class == OpClass::kAsyncCopy && source.operand == 0;
  return is_destination ? step.lanes : step.lanes & enabled_lanes(step);
}

Use use_by_product(const exec::Step& step, const control::Access& source) {
  constexpr unsigned kAccumulator = 2;
  const bool unread = step.instruction.destination.width == 0 ||
                      (source.position == kAccumulator && enabled_lanes(step) == 0);
  return {.lanes = unread ? 0 : step.lanes, .role = "in a matrix product"};
}

}  // namespace

Use use_of(const exec::Step& step, const isa::Statement& text, const control::Access& source) {
  const OpClass op_class = step.instruction.op_class;
  if (op_class == OpClass::kBranch)
    return {.lanes = source.guards ? step.active : step.lanes, .role = "to branch"};
  if (source.guards) return {.lanes = step.active, .role = "as a guard"};
  if (op_class == OpClass::kGroupMatrix) return use_by_product(step, source);
  const bool accesses = (op_class >= OpClass::kConstantLoad && op_class <= OpClass::kAsyncCopy) ||
                        op_class == OpClass::kMbarrier;
  if (!accesses || source.file == control::File::kPredicate)
    return {.lanes = step.lanes, .role = "as an operand"};
  const OperandKind kind = step.instruction.operand_slots[source.operand].kind;
  if (!source.is_vector() || kind == OperandKind::kAddress || kind == OperandKind::kConstant)
    return {.lanes = addressing_lanes(step, text, source), .role = "in an address"};
  // A function saves its caller's registers on the stack, whatever they hold.
  if (text.opcode == "STL") return {};
  return {step.lanes, stored_bits(text), "as the value to store"};
}

}  // namespace fiber::check
