#include <algorithm>

#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// The V registers that a source is a copy of, and the first and last of the instructions that copied them.
struct Origin {
  unsigned number = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

std::optional<Origin> origin_of(const std::vector<Op>& ops, std::size_t reader, const Run& run) {
  Origin origin{.first = reader};
  for (unsigned i = 0; i < run.width; ++i) {
    const std::optional<std::size_t> at = last_writer(ops, reader, run.first() + i);
    if (!at) return std::nullopt;
    const Op& copy = ops[*at];
    const isa::OperandText* source = copy.copied();
    if (source == nullptr || source->kind != isa::OperandKind::kSharedRegister || copy.guarded())
      return std::nullopt;
    if (i == 0) origin.number = source->index;
    if (source->index != origin.number + i) return std::nullopt;
    origin.first = std::min(origin.first, *at);
    origin.last = std::max(origin.last, *at);
  }
  return origin;
}

/// Moves an instruction, and the arithmetic that must precede it, to just before `barrier`. Returns where it
/// is then, or nothing if it cannot move.
std::optional<std::size_t> hoist(std::vector<Op>& ops, std::size_t reader, std::size_t barrier) {
  std::vector<std::size_t> moving{reader};
  for (std::size_t at = reader; at-- > barrier;) {
    // Above a WARPSYNC or a BSYNC, it might run with some of its lanes missing.
    if (ops[at].op_class() == isa::OpClass::kBranch) return std::nullopt;
    if (std::ranges::any_of(moving, [&](std::size_t later) { return ops[at].conflicts_with(ops[later]); })) {
      moving.push_back(at);
    }
  }
  const auto can_move = [&](std::size_t at) {
    return at != barrier && ops[at].pure() && !ops[at].reads_pool();
  };
  if (!std::ranges::all_of(moving, can_move)) return std::nullopt;
  std::for_each(moving.rbegin(), moving.rend(), [&](std::size_t at) { move_op(ops, at, barrier++); });
  return barrier - 1;
}

/// Folds one source, if any can be. Returns where the instruction is then.
std::optional<std::size_t> fold_a_source(std::vector<Op>& ops, std::size_t reader) {
  for (const Run& run : std::vector(ops[reader].runs())) {
    if (run.written || run.file != File::kVector) continue;
    if (ops[reader].operand(run.operand).kind != isa::OperandKind::kRegister) continue;
    const std::optional<Origin> origin = origin_of(ops, reader, run);
    std::optional<Op> folded = origin ? with_shared_operand(ops[reader], run, origin->number) : std::nullopt;
    if (!folded) continue;
    const Run read{.file = File::kShared, .index = origin->number, .width = run.width};
    std::size_t barrier = origin->first;
    while (barrier < reader && !may_change(ops[barrier], read)) ++barrier;
    if (barrier < origin->last) continue;
    const std::optional<std::size_t> position = barrier == reader ? reader : hoist(ops, reader, barrier);
    if (!position) continue;
    ops[*position] = *std::move(folded);
    return position;
  }
  return std::nullopt;
}

}  // namespace

void fold_reads(Function& function) {
  for (Block& block : function.blocks) {
    for (std::size_t i = 0; i < block.ops.size(); ++i) {
      // An instruction with a scoreboard reads its sources late, which would hold up every release.
      if (!block.ops[i].pure() || !block.ops[i].fixed_latency()) continue;
      for (std::optional<std::size_t> at = i; at;) at = fold_a_source(block.ops, *at);
    }
  }
}

}  // namespace fiber::compiler
