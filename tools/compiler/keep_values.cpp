#include "tools/compiler/keep_values.hpp"

#include <algorithm>
#include <set>

#include "models/base/rounding.hpp"
#include "tools/compiler/homes.hpp"
#include "tools/compiler/liveness.hpp"

namespace fiber::compiler {
namespace {

/// The first of them, and how many there are up to the last. With none, weft 0 stands in.
std::pair<unsigned, unsigned> span_of(const WeftSet& wefts) {
  std::vector<unsigned> members;
  for (unsigned weft = 0; weft < wefts.size(); ++weft) {
    if (wefts[weft]) members.push_back(weft);
  }
  return members.empty() ? std::pair(0U, 1U)
                         : std::pair(members.front(), members.back() - members.front() + 1);
}

bool has_any_of(const BitSet& registers, const Home& home) {
  return std::ranges::any_of(home.values, [&](Register reg) { return registers.contains(reg); });
}

class Keeper {
 public:
  Keeper(Function& function, const std::vector<Stage>& stages, const CrossingValues& crossing)
      : function_(function), stages_(stages), crossing_(crossing), none_(function.register_count()) {
    find_saves();
    find_restores();
    find_homes();
  }

  KeptValues run(const KeepingRoom& room) {
    KeptValues kept = place_homes(room);
    for (std::size_t s = 1; s < stages_.size(); ++s)
      kept.by_phase.push_back(kept_across(stages_[s].start - 1));
    for (const auto& [closer, values] : saved_) save(closer, values);
    for (std::size_t s = 1; s < stages_.size(); ++s) restore(stages_[s]);
    return kept;
  }

 private:
  /// A value that a stage leaves as it is, stays in its home.
  void find_saves() {
    for (const Stage& stage : stages_) {
      for (const unsigned closer : stage.closers) {
        BitSet& saved = saved_.try_emplace(closer, none_).first->second;
        for (const Register reg : crossing_.live[closer].members()) {
          if (!stage.writers.contains(reg)) continue;
          saved.insert(reg);
          lines_[reg] = stage.writers.at(reg)->place().line;
        }
      }
    }
  }

  /// Liveness in which a SETFIBERNUM reads what is saved there, and lets nothing through.
  void find_restores() {
    used_.assign(function_.blocks.size(), none_);
    for (bool changed = true; changed;) {
      changed = false;
      for (auto b = static_cast<unsigned>(used_.size()); b-- > 0;) {
        const Block& block = function_.blocks[b];
        BitSet live = saved_.contains(b) ? saved_.at(b) : none_;
        for (const unsigned next : block.successors) {
          if (!block.ends_phase()) live.insert_all(used_[next]);
        }
        std::for_each(block.ops.rbegin(), block.ops.rend(), [&](const Op& op) { step_back(op, live); });
        changed |= used_[b].insert_all(live);
      }
    }
  }

  /// The CTA's values share a home. Others do if the same wefts need them, across the same changes.
  void find_homes() {
    std::map<std::pair<std::pair<unsigned, unsigned>, std::vector<unsigned>>, Home> homes;
    for (const auto& [reg, line] : lines_) {
      const auto own = crossing_.per_fiber.find(reg);
      const auto span = own == crossing_.per_fiber.end() ? std::pair(0U, 0U) : span_of(own->second);
      std::vector<unsigned> changes;
      for (const auto& [closer, values] : saved_) {
        if (span.second != 0 && crossing_.live[closer].contains(reg)) changes.push_back(closer);
      }
      Home& home = homes[{span, changes}];
      home.values.push_back(reg);
      std::tie(home.place.first_weft, home.place.wefts) = span;
    }
    for (auto& [key, home] : homes) homes_.push_back(std::move(home));
  }

  [[nodiscard]] bool holds_at_end(const Stage& stage, const Home& home) const {
    return std::ranges::any_of(stage.closers,
                               [&](unsigned b) { return has_any_of(crossing_.live[b], home); });
  }

  [[nodiscard]] TensorMap registers_of(const Home& home) const {
    TensorMap taken{
        .first = home.place.first, .registers = home.place.registers, .subpartitions = {0, 1, 2, 3}};
    for (unsigned s = 1; s < stages_.size(); ++s) {
      if (has_any_of(crossing_.live[stages_[s].start - 1], home) || holds_at_end(stages_[s], home)) {
        taken.phases.push_back(s - 1);
      }
    }
    return taken;
  }

  /// From the top down, since the launch's windows start at register 0.
  KeptValues place_homes(const KeepingRoom& room) {
    KeptValues kept{.shared_end = room.shared_offset};
    unsigned top = kRegistersPerSubpartition;
    for (Home& home : homes_) {
      const bool from_launch = home.per_fiber() && holds_at_end(stages_.front(), home);
      if (from_launch) {
        const unsigned end = std::min(home.place.first_weft + home.place.wefts, stages_.front().wefts);
        kept.launch_wefts = std::max(kept.launch_wefts, end);
      }
      // Without launch bounds, the launch's windows may reach any register.
      const bool unsafe = from_launch && stages_.front().wefts == 0;
      if (!home.per_fiber() || unsafe || room.first_register + home.registers() > top) {
        home.offset = round_up(kept.shared_end, sizeof(std::uint32_t));
        kept.shared_end = home.offset + home.shared_bytes();
        continue;
      }
      home.place.registers = home.registers();
      home.place.first = top -= home.registers();
      kept.registers.push_back(registers_of(home));
      if (from_launch) kept.launch_ceiling = top;
    }
    return kept;
  }

  [[nodiscard]] std::vector<KeptMap> kept_across(unsigned opener) const {
    std::vector<KeptMap> kept;
    for (const Home& home : homes_) {
      if (!has_any_of(crossing_.live[opener], home)) continue;
      std::set<unsigned> lines;
      kept.push_back(home.place);
      for (const Register reg : home.values) {
        if (!crossing_.live[opener].contains(reg)) continue;
        lines.insert(lines_.at(reg));
        ++kept.back().values;
      }
      kept.back().lines.assign(lines.begin(), lines.end());
    }
    return kept;
  }

  void save(unsigned closer, const BitSet& values) {
    std::vector<Op>& ops = function_.blocks[closer].ops;
    for (const Home& home : homes_) {
      const std::vector<Op> more = save_to(home, values, function_, function_.maker_for(ops.back()));
      ops.insert(ops.end() - 1, more.begin(), more.end());
    }
  }

  void restore(const Stage& stage) {
    BitSet values = used_[stage.start];
    values.keep_only(crossing_.live[stage.start - 1]);
    const OpMaker make = function_.maker_for(function_.blocks[stage.start - 1].ops.back());
    std::vector<Op> ops;
    bool overwritten = false;
    for (const Home& home : homes_) {
      std::ranges::move(restore_from(home, values, function_, make), std::back_inserter(ops));
      overwritten |= !home.per_fiber() && std::ranges::any_of(home.values, [&](Register reg) {
        return values.contains(reg) &&
               std::ranges::any_of(stage.closers, [&](unsigned b) { return saved_.at(b).contains(reg); });
      });
    }
    // No weft may save the CTA's next value before all have fetched this one.
    if (overwritten) ops.push_back(make("BAR.SYNC", {immediate(0)}));
    std::vector<Op>& first = function_.blocks[stage.start].ops;
    first.insert(first.begin(), ops.begin(), ops.end());
  }

  Function& function_;
  const std::vector<Stage>& stages_;
  const CrossingValues& crossing_;
  BitSet none_;
  std::map<unsigned, BitSet> saved_;    ///< at the end of each block that ends a stage
  std::map<Register, unsigned> lines_;  ///< that compute the values that are saved
  std::vector<BitSet> used_;            ///< from the start of each block to the next SETFIBERNUM
  std::vector<Home> homes_;
};

}  // namespace

KeptValues keep_values(Function& function, const std::vector<Stage>& stages, const CrossingValues& crossing,
                       const KeepingRoom& room) {
  return Keeper(function, stages, crossing).run(room);
}

}  // namespace fiber::compiler
