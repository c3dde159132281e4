#include <algorithm>
#include <span>

#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

using isa::OpClass;

/// A staged copy that is kept holds an entry that other wefts could use, so it is kept only briefly.
constexpr std::size_t kReuseReach = 3;

bool uses_reuse_cache(const Op& op) {
  return op.pure() && op.fixed_latency() && op.op_class() != OpClass::kUniform;
}

/// The run that it reads at one of the positions A, B and C.
const Run* source_at(const Op& op, unsigned position) {
  const isa::RegisterRun& source = op.decoded().sources[position];
  // Before the operands of IADD3 and its kin may stand predicates, which have no position.
  unsigned seen = 0;
  for (unsigned p = 0; p < position; ++p) seen += op.decoded().sources[p].width != 0 ? 1 : 0;
  for (const Run& run : op.runs()) {
    const bool vector = run.file == File::kVector || run.file == File::kShared;
    if (source.width != 0 && vector && !run.written && seen-- == 0) return &run;
  }
  return nullptr;
}

bool writes(const Op& op, const Run& source) {
  return std::ranges::any_of(op.runs(), [&](const Run& run) { return run.written && run.overlaps(source); });
}

/// Whether the next instruction to read that position reads the same registers there, unchanged.
bool is_read_again(std::span<const Op> ops, unsigned position) {
  const Run& source = *source_at(ops.front(), position);
  for (std::size_t i = 1; i < std::min(ops.size(), kReuseReach + 1); ++i) {
    const Op& next = ops[i];
    if (writes(ops[i - 1], source) || ops[i - 1].control().yield) return false;
    if (!next.pure() && !next.writes_pool() && next.op_class() != OpClass::kLoad) return false;
    if (const Run* again = next.fixed_latency() ? source_at(next, position) : nullptr) {
      return again->file == source.file && again->index == source.index && again->width == source.width;
    }
  }
  return false;
}

}  // namespace

void assign_reuse(Function& function) {
  for (Block& block : function.blocks) {
    for (std::size_t i = 0; i < block.ops.size(); ++i) {
      Op& op = block.ops[i];
      for (unsigned operand = 0; operand < op.text().operands.size(); ++operand) op.set_reuse(operand, false);
      if (!(uses_reuse_cache(op) || op.writes_pool()) || op.guarded()) continue;
      for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
        const Run* source = source_at(op, position);
        if (source != nullptr && is_read_again(std::span(block.ops).subspan(i), position)) {
          op.set_reuse(source->operand, true);
        }
      }
    }
  }
}

}  // namespace fiber::compiler
