#include <algorithm>

#include "tools/compiler/crossing_values.hpp"

namespace fiber::compiler {
namespace {

/// The lines between a setfibernum and the one above it in its file. What stands there, the user meant for
/// that phase's fibers alone.
struct OwnLines {
  OwnLines(const Function& function, unsigned closer)
      : end(function.blocks[closer].ops.back().text().source) {
    for (const unsigned opener : openers_of(function)) {
      const isa::SourceLine& other = function.blocks[opener].ops.back().text().source;
      if (other.file == end.file && other.line < end.line) after = std::max(after, other.line);
    }
  }

  [[nodiscard]] bool contain(const isa::SourceLine& source) const {
    return after != 0 && source.file == end.file && source.line > after && source.line < end.line;
  }

  isa::SourceLine end;
  unsigned after = 0;
};

/// Walks back from a SETFIBERNUM, and collects the arithmetic behind some values.
class Postponement {
 public:
  Postponement(const Function& function, unsigned closer, const CrossingValues& crossing)
      : own_lines_(function, closer),
        wanted_(crossing.lost.at(closer)),
        varying_(crossing.varying),
        read_later_(function.register_count()),
        written_later_(read_later_) {}

  void visit(std::vector<Op>& ops) {
    std::vector<Op> kept;
    std::for_each(ops.rbegin(), ops.rend(), [&](Op& op) {
      if (!takes(op)) kept.push_back(std::move(op));
    });
    ops.assign(kept.rbegin(), kept.rend());
  }

  [[nodiscard]] std::vector<Op> ops() const { return {taken_.rbegin(), taken_.rend()}; }

 private:
  static bool meets(const std::vector<Register>& some, const BitSet& others) {
    return std::ranges::any_of(some, [&](Register reg) { return others.contains(reg); });
  }

  /// An instruction whose result is still needed where it stands is copied instead.
  bool takes(const Op& op) {
    const bool stays = meets(op.writes(), read_later_);
    const bool in_place = std::ranges::any_of(op.writes(), [&](Register reg) { return op.reads(reg); });
    if (meets(op.writes(), wanted_) && repeats_in_any_phase(op) && !own_lines_.contain(op.text().source) &&
        !meets(op.writes(), written_later_) && !meets(op.reads(), written_later_) &&
        !(stays && (in_place || !op.kills()))) {
      taken_.push_back(op);
      for (const Register reg : op.reads()) {
        if (varying_.contains(reg)) wanted_.insert(reg);
      }
      if (!stays) return true;
    }
    for (const Register reg : op.reads()) read_later_.insert(reg);
    for (const Register reg : op.writes()) written_later_.insert(reg);
    return false;
  }

  OwnLines own_lines_;
  BitSet wanted_;
  const BitSet& varying_;
  BitSet read_later_;
  BitSet written_later_;
  std::vector<Op> taken_;
};

/// The block that alone leads to this one within its phase, and leads nowhere else.
std::optional<unsigned> block_before(const Function& function, unsigned b) {
  const std::vector<unsigned>& before = function.blocks[b].predecessors;
  if (before.size() != 1) return std::nullopt;
  const Block& block = function.blocks[before.front()];
  return block.successors.size() == 1 && !block.ends_phase() ? std::optional(before.front()) : std::nullopt;
}

}  // namespace

bool postpone_arithmetic(Function& function, const CrossingValues& crossing) {
  bool changed = false;
  for (const auto& [closer, lost] : crossing.lost) {
    Postponement postponement(function, closer, crossing);
    for (std::optional<unsigned> b = closer; b; b = block_before(function, *b))
      postponement.visit(function.blocks[*b].ops);
    const std::vector<Op> ops = postponement.ops();
    std::vector<Op>& next = function.blocks[closer + 1].ops;
    next.insert(next.begin(), ops.begin(), ops.end());
    changed |= !ops.empty();
  }
  return changed;
}

}  // namespace fiber::compiler
