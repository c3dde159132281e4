#include <algorithm>
#include <bit>
#include <map>

#include "tools/compiler/liveness.hpp"
#include "tools/compiler/passes.hpp"

namespace fiber::compiler {
namespace {

class DisjointSets {
 public:
  unsigned add() {
    parent_.push_back(static_cast<unsigned>(parent_.size()));
    return parent_.back();
  }
  unsigned find(unsigned i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }
  void join(unsigned a, unsigned b) { parent_[find(a)] = find(b); }

 private:
  std::vector<unsigned> parent_;
};

/// Joins each use with the definitions that reach it, and the registers of a wide operand with each other.
/// ptxas aligned those operands, so every web lies within one aligned group of its registers.
class Webs {
 public:
  explicit Webs(const Function& function) {
    const Liveness liveness(function);
    std::vector<Current> entries(function.blocks.size());
    for (unsigned b = 0; b < entries.size(); ++b) {
      for (const Register reg : liveness.in[b].members()) entries[b][reg] = sets_.add();
    }
    for (unsigned b = 0; b < entries.size(); ++b) {
      Current current = entries[b];
      for (const Op& op : function.blocks[b].ops) visit(op, current);
      for (const unsigned successor : function.blocks[b].successors) {
        for (const auto& [reg, web] : entries[successor]) {
          if (current.contains(reg)) sets_.join(current[reg], web);
        }
      }
    }
  }

  /// The web of each run outside the pool, in the order of the function.
  std::vector<unsigned> of_runs() {
    for (unsigned& web : of_runs_) web = sets_.find(web);
    return of_runs_;
  }

 private:
  using Current = std::map<Register, unsigned>;

  void visit(const Op& op, Current& current) {
    Current written;
    for (const Run& run : op.runs()) {
      if (run.file == File::kShared) continue;
      const unsigned web = sets_.add();
      of_runs_.push_back(web);
      for (Register reg = run.first(); reg < run.first() + run.width; ++reg) {
        if (run.written) written[reg] = web;
        if (!run.written || !op.kills()) sets_.join(current.try_emplace(reg, web).first->second, web);
      }
    }
    for (const auto& [reg, web] : written) current[reg] = web;
  }

  DisjointSets sets_;
  std::vector<unsigned> of_runs_;
};

}  // namespace

void rename_webs(Function& function) {
  find_guarded_kills(function);
  const std::vector<unsigned> webs = Webs(function).of_runs();
  const auto rename_all = [&](const auto& index_of) {
    auto web = webs.begin();
    for (Block& block : function.blocks) {
      for (Op& op : block.ops) op.rename([&](const Run& run) { return index_of(run, *web++); });
    }
  };
  std::map<unsigned, unsigned> widths;
  rename_all([&](const Run& run, unsigned web) {
    widths[web] = std::max(widths[web], std::bit_ceil(run.width));
    return run.index;
  });
  std::map<unsigned, Register> firsts;
  rename_all([&](const Run& run, unsigned web) {
    const unsigned offset = run.index % widths[web];
    if (!firsts.contains(web)) firsts[web] = function.add_tuple(run.file, widths[web], run.index - offset);
    return firsts[web] + offset;
  });
}

}  // namespace fiber::compiler
