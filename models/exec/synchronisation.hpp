// What blocked wefts wait for, shared by the functional runner and the timed SM.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "models/base/error.hpp"
#include "models/exec/machine.hpp"

namespace fiber::exec {

/// Bit i stands for the CTA's weft i.
using WeftSet = std::bitset<kMaxWefts>;

/// The named barriers and the SETFIBERNUM rendezvous of one CTA. `pc` is that of the instruction itself.
class Rendezvous {
 public:
  explicit Rendezvous(const Program& program);

  /// If this arrival completes the barrier, returns the wefts that it unblocks (which may be none).
  std::optional<WeftSet> arrive(const Cta& cta, unsigned weft, unsigned pc, const BarrierArrival& arrival);

  /// Returns the wefts whose barrier completes because a weft has just exited.
  WeftSet on_exit(const Cta& cta);

  /// Throws KernelFault if wefts disagree on the count or the place.
  void arrive_at_resize(unsigned weft, unsigned pc, unsigned fibers);

  /// Whether wefts wait at a SETFIBERNUM and every live one has arrived.
  [[nodiscard]] bool resize_complete(const Cta& cta) const;

  /// Applies that SETFIBERNUM to the CTA, once every barrier arrival that was issued has been counted. Throws
  /// KernelFault if a barrier is pending.
  void finish_resize(Machine& machine, Cta& cta);

 private:
  struct Barrier {
    unsigned arrivals = 0;
    unsigned threads = 0;
    unsigned pc = 0;  ///< of the last arrival
    WeftSet blocked;
  };
  struct Resize {
    unsigned arrivals = 0;
    unsigned first_weft = 0;
    unsigned pc = 0;
    unsigned fibers = 0;
  };

  std::optional<WeftSet> try_complete(const Cta& cta, unsigned id);

  const Program* program_;
  std::array<Barrier, kBarriers> barriers_{};
  Resize resize_;
};

/// Who last changed each busy bit, for the deadlock report.
class BusyBitHistory {
 public:
  /// Notes a set, or with `bits.take` a take that succeeded.
  void record(const BusyBits& bits, unsigned weft, unsigned pc, std::optional<Cycle> now);

  /// Notes a set that waits behind matrix work, until it is recorded.
  void queue(const BusyBits& bits, unsigned weft, unsigned pc);

  /// Those of `bits.mask` that are not set.
  [[nodiscard]] std::uint32_t lacking(const BusyBits& bits) const;

  struct Change {
    unsigned weft = 0;
    unsigned pc = 0;
    std::optional<Cycle> cycle;
    bool full = false;
    bool take = false;
  };
  struct Register {
    std::optional<Change> last;
    std::optional<Change> queued;
    std::array<std::uint64_t, 2> sets{};  ///< of empty, of full
    std::array<std::uint64_t, 2> takes{};
  };
  [[nodiscard]] Register of(unsigned address) const;

 private:
  static constexpr unsigned kBlocks = kVectorRegisters / kRegistersPerBlock;

  std::array<std::uint32_t, kBlocks> not_empty_{};
  std::array<std::uint32_t, kBlocks> full_{};
  std::vector<Register> registers_;  ///< none until the first change
};

/// A weft that cannot go on.
struct Blocked {
  unsigned weft = 0;
  unsigned pc = 0;  ///< of the instruction that blocks it
  /// kBarrier, kBitWait, kSetFiberNum, kPhaseWait or kPoolShort; kGroupMatrix for the rest of its warpgroup.
  Event event = Event::kNone;
  BusyBits bits;               ///< kBitWait: all that it asked for
  unsigned barrier = 0;        ///< kBarrier
  std::uint32_t mbarrier = 0;  ///< kPhaseWait: offset in the CTA's memory
};

/// Finds the deadlocks of a CTA in which wefts still issue, since they wait by polling an mbarrier or the
/// pool of registers. A kernel may also give up after some tries, so it takes many failures to tell.
class Polls {
 public:
  static constexpr unsigned kMaxRounds = 1 << 14;

  /// Must see each kMbarrier, kPhaseWait and kPoolShort event. Returns whether it is a poll that has failed.
  bool fails(unsigned weft, unsigned pc, const Effects& effects);

  /// To be asked after a failure. True once each live weft that is not `held` by a barrier or the like has
  /// failed `kMaxRounds` times, and no instruction has changed an mbarrier meanwhile.
  bool are_in_vain(const Cta& cta, const WeftSet& held);

  /// The weft's last failure.
  [[nodiscard]] Blocked last_of(unsigned weft) const {
    return weft < last_.size() ? last_[weft] : Blocked{weft};
  }

 private:
  std::vector<Blocked> last_;
  WeftSet failed_;  ///< in this round
  unsigned rounds_ = 0;
};

/// Names the wefts and what they wait for: an mbarrier with its counts, or busy bits and who last changed
/// them.
KernelFault deadlock(const Program& program, const Cta& cta, std::span<const Blocked> blocked,
                     const BusyBitHistory& history, std::optional<Cycle> now);

}  // namespace fiber::exec
