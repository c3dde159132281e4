#include <fmt/core.h>

#include "tools/compiler/marks.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

using marks::Kind;

std::uint32_t fiber_count(const Op& op, const Sum& fibers) {
  constexpr unsigned kMost = kLanes * kSubpartitions * kMaxWeftsPerSubpartition;
  if (!fibers.terms.empty()) {
    throw InputError(op.place(),
                     "the number of fibers must be a constant, since the windows are laid out for it");
  }
  if (fibers.constant == 0 || fibers.constant > kMost || fibers.constant % kLanes != 0) {
    throw InputError(op.place(), "the number of fibers is a multiple of 32, from 32 to 8192");
  }
  return fibers.constant;
}

/// ptxas may set a guarded mark's constant under the same guard in an earlier block, in a register that it
/// also uses for other values.
Sum stored_by(const Function& function, const Op& mark, const KnownValues& values) {
  const Op* writer = nullptr;
  for (const Block& block : function.blocks) {
    for (const Op& op : block.ops) {
      if (op.writes(mark.operand(1).index)) writer = &op;
      if (&op != &mark || writer == nullptr || !mark.guarded() || writer->text().guard != mark.text().guard)
        continue;
      const isa::OperandText* source = writer->copied();
      if (source != nullptr && source->kind == isa::OperandKind::kInteger)
        return {.constant = static_cast<std::uint32_t>(source->value)};
    }
  }
  return values.sum_of(mark, 1);
}

/// What stands for a mark that is not on a tensor.
void lower_mark(const Function& function, const Op& op, const Mark& mark, const KnownValues& values,
                Block& block, std::vector<Op>& ops) {
  const OpMaker make(op.architecture(), op.text().source);
  const auto read = [&](const char* name) {
    ops.push_back(make("S2R", {op.operand(0), name_operand(name)}, op.text().guard));
    ops.back().set_kills(op.kills());
  };
  const auto stored_constant = [&] {
    const Sum stored = values.sum_of(op, 1);
    if (!stored.terms.empty() || !mark.argument.terms.empty()) refuse_merged_mark(op);
    return stored.constant;
  };
  switch (mark.kind) {
    case Kind::kWeftId: return read("SR_WEFTID");
    case Kind::kFiberId: return read("SR_FIBERID");
    case Kind::kFiberCount: return read("SR_FIBERCOUNT");
    case Kind::kSetFiberNum:
      return ops.push_back(make("SETFIBERNUM", {immediate(fiber_count(op, stored_by(function, op, values)))},
                                op.text().guard));
    case Kind::kRole:
      // Under a guard, nvcc has turned the role's branch into predicates, and all wefts run its instructions.
      if (!op.guarded())
        block.role = Role{mark.argument.constant / kRegisterBytes, stored_constant(), op.text().source};
      return;
    default: ops.push_back(op);
  }
}

/// A guarded SETFIBERNUM gets a branch round it, so that the block after it belongs to the new phase alone.
void split_at_setfibernum(Function& function) {
  std::vector<Block> blocks;
  for (Block& block : function.blocks) {
    blocks.push_back({.label = block.label, .role = block.role});
    for (Op& op : block.ops) {
      if (op.op_class() != isa::OpClass::kSetFiberNum) {
        blocks.back().ops.push_back(std::move(op));
        continue;
      }
      const OpMaker make = function.maker_for(op);
      std::string skip;
      if (op.guarded()) {
        skip = fmt::format(".L_same_fibers_{}", blocks.size());
        isa::OperandText guard = *op.text().guard;
        guard.invert = !guard.invert;
        blocks.back().ops.push_back(make("BRA", {label_operand(skip)}, guard));
        blocks.emplace_back();
      }
      blocks.back().ops.push_back(make("SETFIBERNUM", {op.operand(0)}));
      blocks.emplace_back();
      blocks.push_back({.label = skip});
    }
  }
  function.blocks = std::move(blocks);
  function.connect();
}

}  // namespace

void lower_marks(Function& function) {
  const KnownValues values(function);
  std::vector<std::vector<Op>> lowered;
  for (Block& block : function.blocks) {
    std::vector<Op>& ops = lowered.emplace_back();
    for (const Op& op : block.ops) {
      if (const std::optional<Mark> mark = mark_of(op, values)) {
        lower_mark(function, op, *mark, values, block, ops);
      } else {
        ops.push_back(op);
      }
    }
  }
  for (unsigned b = 0; b < lowered.size(); ++b) function.blocks[b].ops = std::move(lowered[b]);
  split_at_setfibernum(function);
}

}  // namespace fiber::compiler
