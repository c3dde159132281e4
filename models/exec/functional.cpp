#include "models/exec/functional.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "models/exec/synchronisation.hpp"

namespace fiber::exec {
namespace {

/// How far a weft runs before the next has its turn: far, so that a missing wait shows, but not for ever, so
/// that a spin loop ends. A prime, so that a loop does not end every turn at one place, holding a lock.
constexpr unsigned kTurnInstructions = 4093;

/// A weft's asynchronous copies, which land only when it waits for them.
class PendingCopies {
 public:
  [[nodiscard]] bool empty() const { return copies_.empty() && groups_.empty(); }

  void add(const AsyncCopy& copy, Cta& cta) {
    if (copies_.size() >= kLimit) land_all(cta);
    copies_.push_back(copy);
  }

  void commit(unsigned scoreboard, Cta& cta) {
    if (groups_.size() >= kLimit) land_all(cta);
    groups_.push_back({scoreboard, landed_ + copies_.size()});
  }

  /// Lands the groups that the instruction's wait mask or DEPBAR.LE covers, and all before them.
  void wait(const isa::Instruction& instruction, Cta& cta) {
    if (instruction.control.wait_mask == 0 && instruction.op_class != isa::OpClass::kDependence) return;
    auto allowed = instruction.scoreboard_limits;
    for_each_bit(unsigned{instruction.control.wait_mask},
                 [&](unsigned scoreboard) { allowed[scoreboard] = 0; });
    std::array<unsigned, isa::kScoreboards> later{};
    const auto newest = std::find_if(groups_.rbegin(), groups_.rend(), [&](const Group& group) {
      return group.scoreboard != isa::kNoScoreboard && ++later[group.scoreboard] > allowed[group.scoreboard];
    });
    if (newest == groups_.rend()) return;
    land(newest->end - landed_, cta);
    groups_.erase(groups_.begin(), newest.base());
  }

  void land_all(Cta& cta) {
    land(copies_.size(), cta);
    groups_.clear();
  }

 private:
  /// Keeps memory bounded under a loop that never waits.
  static constexpr std::size_t kLimit = 1024;

  struct Group {
    unsigned scoreboard = 0;
    std::size_t end = 0;  ///< how many copies the weft had made by its commit
  };

  void land(std::size_t count, Cta& cta) {
    const auto end = copies_.begin() + static_cast<std::ptrdiff_t>(count);
    std::for_each(copies_.begin(), end, [&](const AsyncCopy& copy) { complete(copy, cta); });
    copies_.erase(copies_.begin(), end);
    landed_ += count;
  }

  std::vector<AsyncCopy> copies_;
  std::vector<Group> groups_;
  std::size_t landed_ = 0;
};

class CtaRun {
 public:
  CtaRun(Machine& machine, Cta& cta, std::uint64_t limit)
      : machine_(machine),
        program_(machine.grid().program),
        cta_(cta),
        limit_(limit == 0 ? ~std::uint64_t{0} : limit),
        rendezvous_(program_),
        progress_(cta.wefts.size()) {}

  /// Returns the count of warp instructions.
  std::uint64_t run() {
    while (cta_.live_wefts > 0) {
      const std::uint64_t before = instructions_;
      for (Weft& weft : cta_.wefts) take_turn(weft);
      if (instructions_ == before) throw report_deadlock();
    }
    return instructions_;
  }

 private:
  struct Progress {
    std::optional<Blocked> blocked;
    PendingCopies copies;
    std::uint64_t instructions = 0;
  };

  void take_turn(Weft& weft) {
    Progress& progress = progress_[weft.id];
    if (progress.blocked && progress.blocked->event == Event::kBitWait) retry_wait(progress);
    for (unsigned turn = 0; turn < kTurnInstructions && weft.live && !progress.blocked; ++turn)
      step(weft, progress);
  }

  void step(Weft& weft, Progress& progress) {
    const unsigned pc = weft.pc;
    const isa::Instruction& instruction = program_.instructions[pc];
    if (++progress.instructions > limit_) {
      throw KernelFault(
          program_.place_of(pc),
          fmt::format("weft {} is still running after the limit of {} instructions", weft.id, limit_));
    }
    if (!progress.copies.empty()) progress.copies.wait(instruction, cta_);
    machine_.execute(cta_, weft, effects_, instructions_++);
    if (instruction.op_class == isa::OpClass::kAsyncCommit) {
      progress.copies.commit(instruction.control.write_scoreboard, cta_);
    }
    if (effects_.event != Event::kNone) handle_event(weft.id, pc, progress);
  }

  void handle_event(unsigned weft, unsigned pc, Progress& progress) {
    switch (effects_.event) {
      case Event::kAsyncCopy: progress.copies.add(effects_.copy, cta_); break;
      case Event::kBitSet: bits_.record(effects_.bits, weft, pc, std::nullopt); break;
      case Event::kBitWait:
        progress.blocked = {.weft = weft, .pc = pc, .event = Event::kBitWait, .bits = effects_.bits};
        retry_wait(progress);
        break;
      case Event::kBarrier:
        if (effects_.barrier.blocks) {
          progress.blocked = {
              .weft = weft, .pc = pc, .event = Event::kBarrier, .barrier = effects_.barrier.id};
        }
        if (const auto freed = rendezvous_.arrive(cta_, weft, pc, effects_.barrier)) unblock(*freed);
        break;
      case Event::kSetFiberNum:
        progress.blocked = {.weft = weft, .pc = pc, .event = Event::kSetFiberNum};
        rendezvous_.arrive_at_resize(weft, pc, effects_.fibers);
        try_resize();
        break;
      case Event::kExit:
        progress.copies.land_all(cta_);
        unblock(rendezvous_.on_exit(cta_));
        try_resize();
        break;
      default: break;
    }
  }

  void retry_wait(Progress& progress) {
    const Blocked& wait = *progress.blocked;
    if (bits_.lacking(wait.bits) != 0) return;
    if (wait.bits.take) bits_.record(wait.bits, wait.weft, wait.pc, std::nullopt);
    progress.blocked.reset();
  }

  void unblock(const WeftSet& wefts) {
    for (std::size_t weft = 0; weft < progress_.size(); ++weft) {
      if (wefts[weft]) progress_[weft].blocked.reset();
    }
  }

  void try_resize() {
    if (!rendezvous_.resize_complete(cta_)) return;
    rendezvous_.finish_resize(machine_, cta_);
    unblock(WeftSet{}.set());
    for (const Weft& weft : cta_.wefts) {
      if (!weft.live) progress_[weft.id].copies.land_all(cta_);
    }
  }

  [[nodiscard]] KernelFault report_deadlock() const {
    std::vector<Blocked> blocked;
    for (const Progress& progress : progress_) {
      if (progress.blocked) blocked.push_back(*progress.blocked);
    }
    return deadlock(program_, cta_, blocked, bits_, std::nullopt);
  }

  Machine& machine_;
  const Program& program_;
  Cta& cta_;
  std::uint64_t limit_;
  Rendezvous rendezvous_;
  BusyBitHistory bits_;
  std::vector<Progress> progress_;
  Effects effects_;
  std::uint64_t instructions_ = 0;
};

}  // namespace

FunctionalResult run_functional(Grid& grid, const FunctionalOptions& options) {
  Machine machine(grid);
  FunctionalResult result;
  for (std::uint64_t index = 0; index < grid.ctas.count(); ++index) {
    if (options.wanted && !options.wanted(index)) continue;
    const std::unique_ptr<Cta> cta = machine.launch(index);
    result.warp_instructions += CtaRun(machine, *cta, options.max_weft_instructions).run();
  }
  return result;
}

}  // namespace fiber::exec
