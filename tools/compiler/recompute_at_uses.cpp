#include <algorithm>
#include <map>

#include "tools/compiler/lighten.hpp"
#include "tools/compiler/tuple_copies.hpp"

namespace fiber::compiler {
namespace {

/// Instructions, each after those that it needs.
using Recipe = std::vector<const Op*>;

class Recipes {
 public:
  Recipes(const Function& function, File file, unsigned steps)
      : function_(function), file_(file), steps_(steps), definitions_(function.definitions()) {}

  /// Empty if the tuple cannot be computed again. One that depends on itself finds its own entry, still
  /// empty.
  const Recipe& of(unsigned tuple) {
    const auto [entry, is_new] = recipes_.try_emplace(tuple);
    Recipe recipe;
    if (is_new && add_tuple(tuple, recipe) && recipe.size() <= steps_) entry->second = std::move(recipe);
    return entry->second;
  }

 private:
  bool add_tuple(unsigned t, Recipe& recipe) {
    const Tuple& tuple = function_.tuples()[t];
    for (Register reg = tuple.first; reg < tuple.first + tuple.width; ++reg) {
      if (!has_one_value(reg) || !add_op(*definitions_[reg].front(), recipe)) return false;
    }
    return true;
  }

  /// nvcc may read an id in several places into one register.
  [[nodiscard]] bool has_one_value(Register reg) const {
    const std::vector<const Op*>& all = definitions_[reg];
    const auto as_first = [&](const Op* op) {
      return op->opcode() == "S2R" && op->reads().empty() &&
             op->text().operands == all.front()->text().operands;
    };
    return all.size() == 1 || (!all.empty() && std::ranges::all_of(all, as_first));
  }

  bool add_op(const Op& op, Recipe& recipe) {
    if (op.guarded() || !op.repeatable() || op.op_class() == isa::OpClass::kMatrix) return false;
    const auto add = [&](const Op* step) {
      if (std::ranges::count(recipe, step) == 0) recipe.push_back(step);
    };
    for (const Register source : op.reads()) {
      const Recipe& steps = of(function_.tuple_index(source));
      if (steps.empty()) return false;
      // A uniform constant can stay where it is, at no cost in vector registers.
      if (file_ == File::kUniform || function_.file_of(source) != File::kUniform)
        std::ranges::for_each(steps, add);
    }
    add(&op);
    return true;
  }

  const Function& function_;
  File file_;
  unsigned steps_;
  std::vector<std::vector<const Op*>> definitions_;
  std::map<unsigned, Recipe> recipes_;
};

/// Appends the recipes of the instruction's sources, with new registers, and then the instruction.
void append_with_sources(Function& function, Recipes& recipes, File file, Op op, std::vector<Op>& ops) {
  Recipe steps;
  for (const Register source : op.reads()) {
    if (function.file_of(source) != file) continue;
    for (const Op* step : recipes.of(function.tuple_index(source))) {
      if (std::ranges::count(steps, step) == 0) steps.push_back(step);
    }
  }
  TupleCopies copies(function);
  for (const Op* step : steps) {
    for (const Register reg : step->writes()) copies.add(reg);
    copies.rename(ops.emplace_back(*step));
  }
  // A step may also write a tuple of which the recipe computes no more.
  op.rename([&](const Run& run) {
    const bool recomputed =
        run.file == file && !run.written && !recipes.of(function.tuple_index(run.index)).empty();
    return recomputed ? copies.of(run.index) : run.index;
  });
  ops.push_back(std::move(op));
}

}  // namespace

void recompute_at_uses(Function& function, const BitSet& blocks, File file, unsigned steps) {
  Recipes recipes(function, file, steps);
  std::map<unsigned, std::vector<Op>> rewritten;
  for (const unsigned b : blocks.members()) {
    for (const Op& op : function.blocks[b].ops) {
      if (op.held().empty() && !exec::is_hopper_async(op.op_class())) {
        append_with_sources(function, recipes, file, op, rewritten[b]);
      } else {
        rewritten[b].push_back(op);
      }
    }
  }
  for (auto& [b, ops] : rewritten) function.blocks[b].ops = std::move(ops);
}

}  // namespace fiber::compiler
