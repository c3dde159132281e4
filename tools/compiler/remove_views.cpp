// Lowering sets the view in every block that names the pool. That costs six cycles each time, and stops the
// early fetch of remote sources.
#include <algorithm>

#include "tools/compiler/divergence.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

bool sets_view(const Op& op) { return op.opcode() == "SETVIEW"; }

/// The operand of the SETVIEW that is in force, if that is known and the operand has not changed since.
using KnownView = std::optional<isa::OperandText>;

class ViewRemoval {
 public:
  explicit ViewRemoval(Function& function) : function_(function), blocks_(function.blocks) {
    const Divergence divergence(function);
    diverged_ = divergence.diverged;
    apart_ = divergence.apart;
  }

  /// Sets each loop's first view before the loop as well. Either that one or the loop's own then goes.
  void set_before_loops() {
    std::vector<std::pair<unsigned, Op>> added;
    const std::vector<std::vector<const Op*>> definitions = function_.definitions();
    for (unsigned head = 0; head < blocks_.size(); ++head) {
      const Op* view = first_view_of_loop(head);
      if (view == nullptr) continue;
      for (const unsigned b : blocks_[head].predecessors) {
        const auto is_there = [&](Register reg) { return is_defined_by_the_end_of(b, definitions[reg]); };
        if (b < head && together_from(b) <= end_of(b) && !blocks_[b].ends_phase() &&
            std::ranges::all_of(view->reads(), is_there)) {
          added.emplace_back(b, *view);
        }
      }
    }
    for (const auto& [b, view] : added) blocks_[b].ops.insert(blocks_[b].ops.begin() + end_of(b), view);
  }

  void remove_repeated() {
    std::vector<std::optional<KnownView>> entries(blocks_.size());  // nothing: not yet reached
    entries.front() = KnownView();
    for (bool changed = true; changed;) {
      changed = false;
      for (unsigned b = 0; b < blocks_.size(); ++b) {
        if (!entries[b]) continue;
        const KnownView view = walk(b, *entries[b]).first;
        for (const unsigned next : blocks_[b].successors) {
          const KnownView met = entries[next].value_or(view) == view ? view : KnownView();
          changed |= !entries[next] || *entries[next] != met;
          entries[next].emplace(met);
        }
      }
    }
    for (unsigned b = 0; b < blocks_.size(); ++b) {
      if (entries[b]) erase(b, walk(b, *entries[b]).second);
    }
  }

  void remove_unused() {
    BitSet needed(blocks_.size());  // by these blocks, as they find it
    for (bool changed = true; changed;) {
      changed = false;
      for (unsigned b = blocks_.size(); b-- > 0;) {
        if (needed.contains(b) || !walk_back(b, needed).first) continue;
        needed.insert(b);
        changed = true;
      }
    }
    for (unsigned b = 0; b < blocks_.size(); ++b) erase(b, walk_back(b, needed).second);
  }

 private:
  using Indices = std::vector<unsigned>;  ///< of instructions, rising

  [[nodiscard]] unsigned end_of(unsigned b) const {
    const std::vector<Op>& ops = blocks_[b].ops;
    return ops.size() - (!ops.empty() && ends_block(ops.back()) ? 1 : 0);
  }

  /// Before this instruction, other paths of the weft may set views of their own at any time.
  [[nodiscard]] unsigned together_from(unsigned b) const {
    const std::vector<Op>& ops = blocks_[b].ops;
    if (!apart_.contains(b)) return 0;
    return (diverged_.contains(b) ? ops.end() : std::ranges::find_if(ops, gathers)) - ops.begin() + 1;
  }

  [[nodiscard]] const Op* first_view_of_loop(unsigned head) const {
    const std::vector<unsigned>& predecessors = blocks_[head].predecessors;
    for (unsigned b = head; !predecessors.empty() && b <= std::ranges::max(predecessors); ++b) {
      const auto found = std::ranges::find_if(blocks_[b].ops, sets_view);
      if (found != blocks_[b].ops.end()) return found->guarded() ? nullptr : &*found;
    }
    return nullptr;
  }

  /// On every path, and in the same phase: a view that is out of range is a fault.
  [[nodiscard]] bool is_defined_by_the_end_of(unsigned block,
                                              const std::vector<const Op*>& definitions) const {
    if (definitions.size() != 1 || definitions.front()->guarded()) return false;
    const auto defines = [&](unsigned b) {
      return std::ranges::any_of(blocks_[b].ops, [&](const Op& op) { return &op == definitions.front(); });
    };
    std::vector<unsigned> starts{0};
    for (const Block& other : blocks_) {
      if (other.ends_phase()) starts.insert(starts.end(), other.successors.begin(), other.successors.end());
    }
    return defines(block) || !function_.reach(starts, defines).contains(block);
  }

  /// Returns the view at the block's end, and the instructions that set it to what it is.
  [[nodiscard]] std::pair<KnownView, Indices> walk(unsigned b, KnownView view) const {
    Indices repeated;
    const unsigned together = together_from(b);
    for (unsigned i = 0; i < blocks_[b].ops.size(); ++i) {
      const Op& op = blocks_[b].ops[i];
      if (sets_view(op)) {
        if (i >= together && view == op.operand(0)) repeated.push_back(i);
        view = i >= together && !op.guarded() ? KnownView(op.operand(0)) : KnownView();
      }
      const bool in_register = view && view->kind == isa::OperandKind::kUniformRegister;
      if ((in_register && op.writes(view->index)) || op.op_class() == isa::OpClass::kSetFiberNum)
        view.reset();
    }
    return {view, repeated};
  }

  /// Returns whether the block needs the view that it finds, and the instructions whose view nothing needs.
  [[nodiscard]] std::pair<bool, Indices> walk_back(unsigned b, const BitSet& needed_by) const {
    bool needed =
        std::ranges::any_of(blocks_[b].successors, [&](unsigned next) { return needed_by.contains(next); });
    Indices unused;
    for (unsigned i = blocks_[b].ops.size(); i-- > 0;) {
      const Op& op = blocks_[b].ops[i];
      if (sets_view(op) && !needed) unused.push_back(i);
      needed = op.names_pool() || (needed && (!sets_view(op) || op.guarded()));
    }
    std::ranges::reverse(unused);
    return {needed, unused};
  }

  void erase(unsigned b, const Indices& indices) {
    std::vector<Op> ops;
    for (unsigned i = 0; i < blocks_[b].ops.size(); ++i) {
      if (!std::ranges::binary_search(indices, i)) ops.push_back(std::move(blocks_[b].ops[i]));
    }
    blocks_[b].ops = std::move(ops);
  }

  const Function& function_;
  std::vector<Block>& blocks_;
  BitSet diverged_;
  BitSet apart_;
};

}  // namespace

void remove_views(Function& function) {
  const auto has_view = [](const Block& block) { return std::ranges::any_of(block.ops, sets_view); };
  if (std::ranges::none_of(function.blocks, has_view)) return;
  ViewRemoval views(function);
  views.set_before_loops();
  views.remove_repeated();
  views.remove_unused();
}

}  // namespace fiber::compiler
