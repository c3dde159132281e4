// Each step of a sum is a web of its own. Left so, a tile's sums wander through the registers and leave gaps.
#include <algorithm>
#include <map>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/pool_order.hpp"

namespace fiber::compiler {
namespace {

/// Where a block names a tuple, in rising order.
struct Mentions {
  std::vector<unsigned> all;
  std::vector<unsigned> writes;
};

class SumTying {
 public:
  SumTying(const Function& function, const BitSet& live_in, const BitSet& live_out)
      : function_(function), live_in_(live_in), live_out_(live_out) {}

  void run(std::vector<Op>& ops) {
    for (unsigned at = 0; at < ops.size(); ++at) {
      for (const Register reg : ops[at].reads()) mentions_[tuple_of(reg).first].all.push_back(at);
      for (const Register reg : ops[at].writes()) {
        mentions_[tuple_of(reg).first].all.push_back(at);
        mentions_[tuple_of(reg).first].writes.push_back(at);
      }
    }
    for (unsigned at = 0; at < ops.size(); ++at) {
      rename(ops[at]);
      if (is_matrix(ops[at]) && tie(ops, at)) rename(ops[at]);
    }
  }

 private:
  [[nodiscard]] const Tuple& tuple_of(Register reg) const {
    return function_.tuples()[function_.tuple_index(reg)];
  }

  [[nodiscard]] const Tuple* whole_tuple_at(const Op& op, unsigned operand) const {
    const auto run = std::ranges::find(op.runs(), operand, &Run::operand);
    if (run == op.runs().end() || run->file != File::kVector) return nullptr;
    return tuple_of(run->first()).width == run->width ? &tuple_of(run->first()) : nullptr;
  }

  static bool is_in(const BitSet& live, const Tuple& tuple) {
    for (unsigned i = 0; i < tuple.width; ++i) {
      if (live.contains(tuple.first + i)) return true;
    }
    return false;
  }

  /// The result must live within the block, and for that long the addend's registers must be free.
  bool tie(const std::vector<Op>& ops, unsigned at) {
    const Tuple* result = whole_tuple_at(ops[at], 0);
    const Tuple* addend = whole_tuple_at(ops[at], kSumsOperand);
    if (result == nullptr || addend == nullptr || result == addend || result->width != addend->width ||
        ops[at].guarded() || is_in(live_in_, *result) || is_in(live_out_, *result)) {
      return false;
    }
    const Mentions& mine = mentions_[result->first];
    const std::vector<unsigned>& theirs = mentions_[addend->first].all;
    if (mine.all.front() != at || mine.writes.back() != at) return false;
    const auto next = std::ranges::upper_bound(theirs, at);
    if (next == theirs.end() ? is_in(live_out_, *addend)
                             : *next < mine.all.back() || !replaces(ops[*next], *addend))
      return false;
    std::vector<unsigned>& merged = mentions_[addend->first].all;
    merged.insert(next, mine.all.begin(), mine.all.end());
    tied_[result->first] = addend->first;
    return true;
  }

  /// Whether it writes all of the tuple, and reads none.
  [[nodiscard]] bool replaces(Op op, const Tuple& tuple) const {
    rename(op);
    for (unsigned i = 0; i < tuple.width; ++i) {
      if (op.guarded() || !op.writes(tuple.first + i) || op.reads(tuple.first + i)) return false;
    }
    return true;
  }

  void rename(Op& op) const {
    op.rename([&](const Run& run) {
      const Register first = tuple_of(run.first()).first;
      return tied_.contains(first) ? tied_.at(first) + (run.index - first) : run.index;
    });
  }

  const Function& function_;
  const BitSet& live_in_;
  const BitSet& live_out_;
  std::map<Register, Mentions> mentions_;  ///< by a tuple's first register
  std::map<Register, Register> tied_;      ///< likewise
};

}  // namespace

void tie_sums(Function& function) {
  const Liveness liveness(function);
  for (unsigned b = 0; b < function.blocks.size(); ++b) {
    std::vector<Op>& ops = function.blocks[b].ops;
    if (std::ranges::any_of(ops, multiplies_from_pool))
      SumTying(function, liveness.in[b], liveness.out[b]).run(ops);
  }
}

}  // namespace fiber::compiler
