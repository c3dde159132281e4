#include "tools/compiler/crossing_values.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/compiler/influence.hpp"
#include "tools/compiler/liveness.hpp"
#include "tools/compiler/value_readers.hpp"

namespace fiber::compiler {
namespace {

bool reads_an_id(const Op& op) {
  return std::ranges::any_of(op.text().operands, [](const isa::OperandText& operand) {
    return operand.name == "SR_WEFTID" || operand.name == "SR_FIBERID" || operand.name == "SR_LANEID";
  });
}

Stage stage_of(const Function& function, unsigned start, const BitSet& blocks,
               const std::vector<BitSet>& wefts) {
  Stage stage{.blocks = blocks,
              .runners = std::vector<WeftSet>(function.blocks.size()),
              .start = start,
              .wefts = static_cast<unsigned>(wefts.size())};
  for (const unsigned b : blocks.members()) {
    for (unsigned weft = 0; weft < wefts.size(); ++weft) stage.runners[b][weft] = wefts[weft].contains(b);
    if (function.blocks[b].ends_phase()) stage.closers.push_back(b);
    for (const Op& op : function.blocks[b].ops) {
      for (const Register reg : op.writes()) stage.writers[reg] = &op;
    }
  }
  return stage;
}

/// A value that some of its readers cannot have.
struct Loss {
  Register reg = 0;
  Readers readers;  ///< those that lack it
  const Stage* stage = nullptr;
  const Op* exit = nullptr;  ///< null: they do not run in that stage
};

class CrossingSearch {
 public:
  CrossingSearch(const Function& function, const std::vector<Stage>& stages, bool fresh_ids)
      : function_(function),
        stages_(stages),
        influence_(function),
        from_ids_(fresh_ids ? BitSet(function.register_count()) : influence_.of(reads_an_id)),
        per_fiber_(function.register_count()),
        result_{.live = Liveness(function).out, .varying = influence_.varying()} {
    for (const Stage& stage : stages) {
      for (const unsigned closer : stage.closers) per_fiber_.insert_all(result_.live[closer]);
    }
    per_fiber_.keep_only(influence_.varying());
  }

  CrossingValues run() {
    refuse_stale_ids();
    if (per_fiber_.members().empty()) return result_;
    // Working out conditions takes time, and most kernels need none.
    if (!assign_wefts(0)) return result_;
    if (const std::optional<Loss> loss = assign_wefts(std::ranges::max(stages_, {}, &Stage::wefts).wefts))
      result_.error = error_for(*loss);
    return result_;
  }

 private:
  /// Where some fibers may exit while others go on to a SETFIBERNUM: by a guarded EXIT, or by a branch.
  [[nodiscard]] bool lets_some_exit(unsigned b) const {
    const Block& block = function_.blocks[b];
    if (!influence_.precedes_change(b) || block.ops.empty() || !ends_block(block.ops.back())) return false;
    const auto goes_on = [&](unsigned next) { return influence_.precedes_change(next); };
    return reads_any(block.ops.back(), influence_.varying()) &&
           (block.ops.back().opcode() == "EXIT" || !std::ranges::all_of(block.successors, goes_on));
  }

  [[nodiscard]] WeftSet exiting_wefts(unsigned b, WeftConditions& conditions) const {
    const Block& block = function_.blocks[b];
    if (!jumps(block.ops.back())) return conditions.may_run(block.ops.back());
    return wefts_on_edge(block, influence_.precedes_change(block.successors.front()) ? 1 : 0, conditions);
  }

  /// After an exit, nvcc thinks that it knows the range of the ids. And what follows from them by arithmetic
  /// and read-only loads, it may have hoisted from a phase with other fibers.
  void refuse_stale_ids() const {
    for (unsigned b = 0; b < function_.blocks.size(); ++b) {
      if (lets_some_exit(b) && reads_any(function_.blocks[b].ops.back(), from_ids_)) {
        throw stale_at(function_.blocks[b].ops.back());
      }
    }
    const BitSet pinned = influence_.of([&](const Op& op) {
      return !op.repeatable() && !op.has("CONSTANT") && !op.writes().empty() &&
             influence_.varying().contains(op.writes().front());
    });
    for (const Register reg : per_fiber_.members()) {
      if (from_ids_.contains(reg) && !pinned.contains(reg))
        throw stale_at(*function_.definitions()[reg].front());
    }
  }

  static StaleIds stale_at(const Op& op) {
    return StaleIds(op.place(),
                    fmt::format("nvcc may have carried this use of a fiber's id across a setfibernum\n"
                                "  hint: define {}",
                                kFreshIds));
  }

  /// Returns a loss, if there is one: preferably of a value that postpone_arithmetic cannot save.
  std::optional<Loss> assign_wefts(unsigned known_wefts) {
    WeftConditions conditions(function_, known_wefts);
    BitSet followed = influence_.of([&](const Op& op) { return reads_any(op, per_fiber_); });
    followed.insert_all(per_fiber_);
    std::map<unsigned, ReadersByRegister> readers = find_readers(function_, stages_, followed, conditions);
    for (const Register reg : per_fiber_.members()) result_.per_fiber[reg].reset();
    result_.lost.clear();
    std::optional<Loss> named;
    for (const Stage& stage : stages_) {
      for (const unsigned closer : stage.closers) {
        for (const auto& [reg, theirs] : readers[closer]) {
          if (!per_fiber_.contains(reg)) continue;
          result_.per_fiber[reg] |= theirs.wefts;
          const std::optional<Loss> loss = loss_in(stage, reg, theirs, conditions);
          if (!loss) continue;
          result_.lost.try_emplace(closer, function_.register_count()).first->second.insert(reg);
          if (!named || !stage.writers.at(reg)->repeatable()) named = loss;
        }
      }
    }
    return named;
  }

  /// nvcc's code is right for a fiber that runs all of it. So a fiber that misses a write has lost the value.
  std::optional<Loss> loss_in(const Stage& stage, Register reg, Readers readers,
                              WeftConditions& conditions) const {
    if (!stage.writers.contains(reg)) return std::nullopt;
    const WeftSet all = readers.wefts;
    readers.wefts = all & ~first_wefts(stage.wefts);
    if (readers.wefts.any()) return Loss{reg, readers, &stage};
    for (const unsigned b : stage.blocks.members()) {
      if (!lets_some_exit(b)) continue;
      readers.wefts = all & stage.runners[b] & exiting_wefts(b, conditions);
      if (readers.wefts.any()) return Loss{reg, readers, &stage, &function_.blocks[b].ops.back()};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string reason_for(const Loss& loss) const {
    if (loss.exit != nullptr) {
      return fmt::format("fibers that exit at line {} come back without it", loss.exit->place().line);
    }
    if (loss.stage->wefts == 0) return "the kernel has no __launch_bounds__ to say which fibers have one";
    unsigned weft = 0;
    while (!loss.readers.wefts[weft]) ++weft;
    return fmt::format("each fiber has its own, only {} fibers compute it, and fiber {} may read it",
                       loss.stage->wefts * kLanes, weft * kLanes);
  }

  [[nodiscard]] std::exception_ptr error_for(const Loss& loss) const {
    const Op& origin = *loss.stage->writers.at(loss.reg);
    if (from_ids_.contains(loss.reg)) return std::make_exception_ptr(stale_at(origin));
    const bool from_thread = influence_.of(reads_launch_shape).contains(loss.reg);
    return std::make_exception_ptr(InputError(
        loss.readers.use->place(),
        fmt::format("this needs a value from line {}, which does not survive the setfibernum at line {}: {}\n"
                    "  hint: compute it after the setfibernum{}, or pass it through a pool or shared memory",
                    origin.place().line, loss.readers.change->place().line, reason_for(loss),
                    from_thread ? " (use fiber::id(), not threadIdx)" : "")));
  }

  const Function& function_;
  const std::vector<Stage>& stages_;
  Influence influence_;
  BitSet from_ids_;   ///< empty if nvcc reads the ids afresh at each use
  BitSet per_fiber_;  ///< the registers that cross, and differ between fibers
  CrossingValues result_;
};

}  // namespace

std::vector<Stage> stages_of(const Function& function, unsigned launch_threads) {
  const BitSet launch = launch_blocks(function);
  std::vector<Stage> stages{stage_of(function, 0, launch, std::vector(launch_threads / kLanes, launch))};
  for (const Phase& phase : phases_of(function)) {
    stages.push_back(stage_of(function, phase.opener + 1, phase.all_blocks(), phase.blocks));
  }
  return stages;
}

CrossingValues find_crossing_values(const Function& function, const std::vector<Stage>& stages,
                                    bool fresh_ids) {
  return CrossingSearch(function, stages, fresh_ids).run();
}

}  // namespace fiber::compiler
