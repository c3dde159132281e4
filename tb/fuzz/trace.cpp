#include "tb/fuzz/trace.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include "models/base/split_mix.hpp"
#include "models/exec/machine.hpp"

namespace fiber::fuzz {
namespace {

constexpr unsigned kWordBytes = 4;

class Bits {
 public:
  /// False, with nothing changed, for a wait that blocks.
  bool apply(const Action& action) {
    const exec::BusyBits& bits = action.bits;
    Block& block = blocks_[bits.block];
    std::uint32_t& named = bits.full ? block.full : block.empty;
    if (action.kind == Action::Kind::kSet) {
      (bits.full ? block.empty : block.full) &= ~bits.mask;
      named |= bits.mask;
      return true;
    }
    if ((named & bits.mask) != bits.mask) return false;
    if (bits.take) named &= ~bits.mask;
    return true;
  }

 private:
  struct Block {
    std::uint32_t empty = ~0U;
    std::uint32_t full = 0;
  };

  std::array<Block, kVectorRegisters / exec::kRegistersPerBlock> blocks_{};
};

class Recorder {
 public:
  explicit Recorder(exec::Grid& grid)
      : code_(grid.program.instructions),
        machine_(grid),
        cta_(machine_.launch(0)),
        versions_(kVectorRegisters + cta_->shared.size() / kWordBytes) {}

  Trace run() {
    Trace trace{.places = static_cast<unsigned>(versions_.size())};
    while (cta_->live_wefts > 0) trace.epochs.push_back(run_epoch());
    return trace;
  }

 private:
  enum class State : std::uint8_t { kRunning, kWaiting, kArrived };

  Trace::Epoch run_epoch() {
    const unsigned wefts = cta_->fibers / kLanes;
    Trace::Epoch epoch(wefts);
    std::vector<State> states(wefts, State::kRunning);
    for (bool moved = true; moved;) {
      moved = false;
      for (unsigned id = 0; id < wefts; ++id) {
        if (states[id] == State::kWaiting && bits_.apply(epoch[id].back())) states[id] = State::kRunning;
        for (; states[id] == State::kRunning && cta_->wefts[id].live; moved = true) {
          states[id] = step(cta_->wefts[id], epoch[id]);
        }
      }
    }
    if (std::ranges::count(states, State::kWaiting) != 0)
      throw std::logic_error("the kernel to trace deadlocks");
    if (resize_) machine_.set_fiber_count(*cta_, resize_->first, resize_->second);
    resize_.reset();
    return epoch;
  }

  State step(exec::Weft& weft, std::vector<Action>& actions) {
    const unsigned pc = weft.pc;
    const isa::Instruction& instruction = code_[pc];
    machine_.execute(*cta_, weft, effects_, 0);
    switch (effects_.event) {
      case exec::Event::kBitWait:
      case exec::Event::kBitSet:
        actions.push_back(
            {.kind = effects_.event == exec::Event::kBitSet ? Action::Kind::kSet : Action::Kind::kWait,
             .pc = pc,
             .bits = effects_.bits});
        return bits_.apply(actions.back()) ? State::kRunning : State::kWaiting;
      case exec::Event::kSetFiberNum: resize_ = {effects_.fibers, weft.pc}; return State::kArrived;
      case exec::Event::kBarrier: return State::kArrived;
      case exec::Event::kMemory: note_memory(instruction.op_class != isa::OpClass::kLoad, pc, actions); break;
      default: break;
    }
    if (effects_.guarded_off) return State::kRunning;
    for (const isa::RegisterRun& source : instruction.sources)
      note_registers(source, weft, false, pc, actions);
    note_registers(instruction.destination, weft, true, pc, actions);
    return State::kRunning;
  }

  void note_registers(const isa::RegisterRun& run, const exec::Weft& weft, bool writes, unsigned pc,
                      std::vector<Action>& actions) {
    for (unsigned i = 0; run.shared && i < run.width; ++i) {
      actions.push_back(access((weft.view + run.index + i) % kVectorRegisters, writes, pc));
    }
  }

  void note_memory(bool writes, unsigned pc, std::vector<Action>& actions) {
    const exec::MemoryAccess& memory = effects_.memory;
    if (memory.space != exec::Space::kShared) return;
    for_each_bit(memory.lanes, [&](unsigned lane) {
      for (unsigned offset = 0; offset < memory.bytes; offset += kWordBytes) {
        actions.push_back(
            access(kVectorRegisters + (memory.address[lane] + offset) / kWordBytes, writes, pc));
      }
    });
  }

  Action access(unsigned place, bool writes, unsigned pc) {
    if (writes) versions_[place] = ++writes_;
    return {writes ? Action::Kind::kWrite : Action::Kind::kRead, pc, place, versions_[place]};
  }

  const std::vector<isa::Instruction>& code_;
  exec::Machine machine_;
  std::unique_ptr<exec::Cta> cta_;
  exec::Effects effects_;
  Bits bits_;
  std::vector<unsigned> versions_;
  unsigned writes_ = 0;
  std::optional<std::pair<unsigned, unsigned>> resize_;  ///< the fibers, and where they go on
};

/// Plays a trace again without one instruction, and lets one weft act only when no other can. So all that
/// need not follow an action of that weft comes before it, and one replay for each weft shows every lost
/// ordering.
class Replay {
 public:
  Replay(const Trace& trace, unsigned removed, unsigned slowest)
      : trace_(trace), removed_(removed), slowest_(slowest), versions_(trace.places) {}

  /// A hash of the reads that see another write, which is 0 if none does. Nothing if the wefts deadlock.
  std::optional<std::uint64_t> misreads() {
    const auto ends = [&](const Trace::Epoch& epoch) { return finishes(epoch); };
    return std::ranges::all_of(trace_.epochs, ends) ? std::optional(misreads_) : std::nullopt;
  }

 private:
  bool finishes(const Trace::Epoch& epoch) {
    std::vector<std::size_t> done(epoch.size());
    const auto step = [&](unsigned weft) {
      if (weft >= epoch.size() || done[weft] == epoch[weft].size() || !act(epoch[weft][done[weft]]))
        return false;
      ++done[weft];
      return true;
    };
    const auto run_others = [&] {
      bool moved = false;
      for (unsigned weft = 0; weft < epoch.size(); ++weft) {
        while (weft != slowest_ && step(weft)) moved = true;
      }
      return moved;
    };
    // Only a set can free another weft.
    const auto run_slowest = [&] {
      while (step(slowest_)) {
        if (epoch[slowest_][done[slowest_] - 1].kind == Action::Kind::kSet) return true;
      }
      return false;
    };
    while (run_others() || run_slowest()) continue;
    return std::ranges::equal(done, epoch, {}, {}, &std::vector<Action>::size);
  }

  bool act(const Action& action) {
    if (action.kind == Action::Kind::kRead) {
      const unsigned seen = versions_[action.place];
      if (seen != action.version) misreads_ += split_mix_64(action.version, seen);
    } else if (action.kind == Action::Kind::kWrite) {
      versions_[action.place] = action.version;
    } else if (action.pc != removed_) {
      return bits_.apply(action);
    }
    return true;
  }

  const Trace& trace_;
  unsigned removed_;
  unsigned slowest_;
  Bits bits_;
  std::vector<unsigned> versions_;
  std::uint64_t misreads_ = 0;
};

}  // namespace

Trace record(exec::Grid grid) { return Recorder(grid).run(); }

Need need_of(const Trace& trace, unsigned pc) {
  bool runs = false;
  std::size_t wefts = 0;
  for (const Trace::Epoch& epoch : trace.epochs) {
    wefts = std::max(wefts, epoch.size());
    for (const std::vector<Action>& actions : epoch)
      runs |= std::ranges::count(actions, pc, &Action::pc) != 0;
  }
  if (!runs) return Need::kNeverRuns;
  const std::optional<std::uint64_t> misreads = Replay(trace, pc, 0).misreads();
  if (!misreads) return Need::kNeeded;
  for (unsigned slowest = 1; slowest < wefts; ++slowest) {
    if (Replay(trace, pc, slowest).misreads() != misreads) return Need::kNeeded;
  }
  return misreads == 0U ? Need::kNotNeeded : Need::kChangesMeaning;
}

}  // namespace fiber::fuzz
