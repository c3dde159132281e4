#pragma once

#include <array>
#include <vector>

#include "hw/probe.hpp"
#include "tools/profile/events.hpp"

namespace fiber::profile {

class Profile;
class Trace;

/// Feeds a profile, a trace or both from the timed SM.
class Watcher final : public hw::Probe {
 public:
  /// Either may be null.
  Watcher(const exec::Program& program, Profile* profile, Trace* trace)
      : program_(program), profile_(profile), trace_(trace) {}

  void run_begins(const hw::Stats& stats) override;
  void memory_is(const hw::MemoryUse& use) override { memory_ = &use; }
  void run_ends() override;
  void cycle_begins(Cycle now) override;
  void weft_is(const hw::WeftContext& context, std::optional<hw::Stall> reason) override;
  void issued(const hw::WeftContext& context, unsigned pc, const exec::Effects& effects) override;
  void used(const hw::Use& use) override;
  void arbitrated(const hw::Arbiter::In& in, const hw::Arbiter::Out& out) override;
  void set_lands(const hw::WeftContext& setter, unsigned pc, const exec::BusyBits& bits,
                 Cycle issued_at) override;
  void wait_passes(const hw::WeftContext& waiter) override;

 private:
  struct Occupant {
    Span span;  ///< not yet over
    bool present = false;
    std::array<unsigned, isa::kScoreboards> counted{};  ///< the last instruction on each scoreboard
    unsigned awaited = 0;                               ///< the one that it waits for, if on a scoreboard
  };
  struct CtaSlot {
    const hw::WeftContext* first = nullptr;
    unsigned wefts = 0;  ///< that are present
    exec::Dim3 index;
    Cycle since = 0;
  };

  Occupant& occupant_of(const hw::WeftContext& context);
  void enter(const hw::WeftContext& context, Occupant& occupant);
  void leave(Occupant& occupant);
  void end_span(Occupant& occupant);

  const exec::Program& program_;
  Profile* profile_;
  Trace* trace_;
  const hw::Stats* stats_ = nullptr;
  const hw::MemoryUse* memory_ = nullptr;
  Cycle now_ = 0;
  std::vector<Occupant> occupants_;  ///< by seat
  std::vector<CtaSlot> slots_;
};

}  // namespace fiber::profile
