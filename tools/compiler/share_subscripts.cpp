#include <algorithm>
#include <map>
#include <set>

#include "models/isa/fasm.hpp"
#include "tools/compiler/phases.hpp"
#include "tools/compiler/pool_access.hpp"
#include "tools/compiler/uniform_values.hpp"

namespace fiber::compiler {
namespace {

/// Each holds a uniform register from the start of a phase, where a weft may have as few as 16.
constexpr std::size_t kMostShared = 6;

/// Gives one register to all that compute the same from the weft's id and constants.
class IdExpressions {
 public:
  explicit IdExpressions(Function& function) : function_(function), definitions_(function.definitions()) {}

  std::optional<Register> shared_for(Register reg) {
    // The first answer stands while a register that is made of itself is looked at.
    if (!shared_.try_emplace(reg).second) return shared_[reg];
    if (definitions_[reg].size() != 1) return std::nullopt;
    Op op = *definitions_[reg].front();
    const auto is_known = [&](Register source) { return shared_for(source).has_value(); };
    const auto is_wide = [](const Run& run) { return run.width > 1; };
    if (op.guarded() || op.writes().size() != 1 || !repeats_in_any_phase(op) ||
        std::ranges::any_of(op.runs(), is_wide) || !std::ranges::all_of(op.reads(), is_known)) {
      return std::nullopt;
    }
    op.rename([&](const Run& run) { return run.written ? 0 : shared_[run.index].value_or(0); });
    for (unsigned i = 0; i < op.text().operands.size(); ++i) op.set_reuse(i, false);
    const auto [at, added] = by_text_.try_emplace(isa::to_text(op.text()));
    if (added) {
      at->second = function_.add_tuple(function_.file_of(reg));
      op.rename([&, result = at->second](const Run& run) { return run.written ? result : run.index; });
      ops_.push_back(std::move(op));
    }
    return shared_[reg] = at->second;
  }

  /// Compute all those registers.
  [[nodiscard]] const std::vector<Op>& ops() const { return ops_; }

 private:
  Function& function_;
  std::vector<std::vector<const Op*>> definitions_;
  std::map<Register, std::optional<Register>> shared_;
  std::map<std::string, Register> by_text_;
  std::vector<Op> ops_;
};

template <class Visit>
void for_each_term(Pool& pool, Visit visit) {
  for (Access& access : pool.accesses) {
    for (Sum& subscript : access.subscripts) std::ranges::for_each(subscript.terms, visit);
    if (access.mask) std::ranges::for_each(access.mask->terms, visit);
  }
}

BitSet registers_written_in_loops(const Function& function) {
  BitSet written(function.register_count());
  for (const unsigned b : blocks_in_loops(function).members()) {
    for (const Op& op : function.blocks[b].ops) {
      for (const Register reg : op.writes()) written.insert(reg);
    }
  }
  return written;
}

}  // namespace

void share_subscripts(Function& function, Pool& pool) {
  const BitSet in_loops = registers_written_in_loops(function);
  IdExpressions expressions(function);
  std::map<Register, std::set<Register>> originals;
  for_each_term(pool, [&](const Sum::Term& term) {
    if (const std::optional<Register> shared = expressions.shared_for(term.reg))
      originals[*shared].insert(term.reg);
  });
  // How often it is computed in vain, with a loop for many times.
  std::multimap<std::size_t, Register, std::greater<>> by_waste;
  for (const auto& [shared, registers] : originals) {
    const bool loops = std::ranges::any_of(registers, [&](Register reg) { return in_loops.contains(reg); });
    if (loops || registers.size() > 1)
      by_waste.emplace(registers.size() + (loops ? pool.accesses.size() : 0), shared);
  }
  std::set<Register> chosen;
  for (const auto& [waste, shared] : by_waste) {
    if (chosen.size() < kMostShared) chosen.insert(shared);
  }
  for_each_term(pool, [&](Sum::Term& term) {
    const std::optional<Register> shared = expressions.shared_for(term.reg);
    if (shared && chosen.contains(*shared)) term.reg = *shared;
  });
  // The launch has no accesses to displace, and rematerialise repeats these in each phase that needs them.
  std::vector<Op>& entry = function.blocks.front().ops;
  entry.insert(entry.begin(), expressions.ops().begin(), expressions.ops().end());
}

}  // namespace fiber::compiler
