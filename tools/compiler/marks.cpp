#include "tools/compiler/marks.hpp"

namespace fiber::compiler {

std::optional<Mark> mark_of(const Op& op, const KnownValues& values) {
  if (op.opcode() != "LDS" && op.opcode() != "STS") return std::nullopt;
  const unsigned position = op.opcode() == "LDS" ? 1 : 0;
  Sum address = values.sum_of(op, position);
  std::uint32_t with_terms = address.constant;
  for (const Sum::Term& term : address.terms) with_terms += values.constant_within(term);
  // nvcc may have moved the mark's address into a register, and on into an index.
  for (const std::uint32_t constant :
       {static_cast<std::uint32_t>(op.operand(position).value), address.constant, with_terms}) {
    const unsigned kind = (constant - marks::kFirstAddress) / marks::kSpan;
    if (kind >= marks::kKinds) continue;
    const std::uint32_t middle = marks::kFirstAddress + kind * marks::kSpan + marks::kSpan / 2;
    address.constant -= middle;
    return Mark{static_cast<marks::Kind>(kind), std::move(address),
                static_cast<std::int32_t>(constant - middle)};
  }
  return std::nullopt;
}

unsigned words_moved_by(const Op& op) { return op.has("128") ? 4 : op.has("64") ? 2 : 1; }

void refuse_merged_mark(const Op& op) {
  throw InputError(op.place(),
                   "nvcc merged this call to fiber.cuh with another, so that its constant is lost");
}

}  // namespace fiber::compiler
