// The method is that of Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm", on the reversed
// graph.
#include "tools/compiler/post_dominators.hpp"

#include <algorithm>
#include <utility>

namespace fiber::compiler {
namespace {

constexpr unsigned kUnknown = ~0U;

/// The blocks that lead to an end, numbered in the postorder of a search back from the ends.
class BackwardOrder {
 public:
  explicit BackwardOrder(const Function& function)
      : ends(function.blocks.size()),
        numbers(function.blocks.size(), kUnknown),
        function_(function),
        seen_(ends) {
    for (unsigned b = 0; b < numbers.size(); ++b) {
      if (function.blocks[b].successors.empty()) add_end(b);
    }
    const BitSet reach_an_end = seen_;
    for (unsigned b = 0; b < numbers.size(); ++b) {
      const std::vector<Op>& ops = function.blocks[b].ops;
      if (!reach_an_end.contains(b) && !ops.empty() && ops.back().opcode() == "EXIT") add_end(b);
    }
  }

  BitSet ends;
  std::vector<unsigned> numbers;  ///< by block
  std::vector<unsigned> blocks;   ///< by number

 private:
  void add_end(unsigned end) {
    ends.insert(end);
    if (seen_.contains(end)) return;
    seen_.insert(end);
    for (std::vector<std::pair<unsigned, std::size_t>> path{{end, 0}}; !path.empty();) {
      const auto [b, next] = path.back();
      const std::vector<unsigned>& predecessors = function_.blocks[b].predecessors;
      ++path.back().second;
      if (next == predecessors.size()) {
        numbers[b] = static_cast<unsigned>(blocks.size());
        blocks.push_back(b);
        path.pop_back();
      } else if (!seen_.contains(predecessors[next])) {
        seen_.insert(predecessors[next]);
        path.emplace_back(predecessors[next], 0);
      }
    }
  }

  const Function& function_;
  BitSet seen_;
};

unsigned common_ancestor(const std::vector<unsigned>& parents, unsigned a, unsigned b) {
  while (a != b) (a < b ? a : b) = parents[std::min(a, b)];
  return a;
}

}  // namespace

std::vector<std::optional<unsigned>> post_dominators(const Function& function) {
  const BackwardOrder order(function);
  const auto root = static_cast<unsigned>(order.blocks.size());  // what all ends lead to
  std::vector<unsigned> parents(root, kUnknown);
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned number = root; number-- > 0;) {
      const unsigned b = order.blocks[number];
      unsigned parent = order.ends.contains(b) ? root : kUnknown;
      for (const unsigned successor : function.blocks[b].successors) {
        const unsigned next = order.numbers[successor];
        if (next == kUnknown || parents[next] == kUnknown) continue;
        parent = parent == kUnknown ? next : common_ancestor(parents, parent, next);
      }
      changed |= std::exchange(parents[number], parent) != parent;
    }
  }
  std::vector<std::optional<unsigned>> result(function.blocks.size());
  for (unsigned number = 0; number < root; ++number) {
    if (parents[number] != root) result[order.blocks[number]] = order.blocks[parents[number]];
  }
  return result;
}

}  // namespace fiber::compiler
