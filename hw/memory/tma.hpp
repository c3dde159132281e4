#pragma once

#include <vector>

#include "hw/core/async_unit.hpp"
#include "hw/core/extension.hpp"
#include "hw/memory/mbarrier_unit.hpp"
#include "hw/memory/memory_link.hpp"

namespace fiber::hw {

/// The tensor memory accelerator. It walks one copy at a time, and asks L2 for one piece of a line a cycle.
/// A load takes effect, and credits its mbarrier, when its last piece has come.
class Tma final : public AsyncUnit {
 public:
  Tma(const config::Tma& params, exec::Machine& machine, MemoryLink& link, MbarrierUnit& mbarriers,
      TimedTickets& tickets, Extension& extension, Stats& stats)
      : params_(params),
        machine_(machine),
        link_(link),
        mbarriers_(mbarriers),
        tickets_(tickets),
        extension_(extension),
        stats_(stats) {}

  void issue(WeftContext& context, unsigned pc, const exec::Effects& effects, Cycle now) override;

  void step(Cycle now);
  [[nodiscard]] Cycle next_event(Cycle now) const;
  [[nodiscard]] bool idle() const { return commands_.empty() && loads_.empty(); }

 private:
  struct Command {
    std::optional<exec::BulkCopy> copy;  ///< none for a commit, which ends when those before it have
    Ticket operands_read;
    Ticket done;
    Cycle issued = 0;
    unsigned pc = 0;
    bool holds_weft = false;
  };
  struct Load {
    exec::BulkCopy copy;
    Ticket done;
    unsigned responses_due = 0;
    Cycle lands = kNever;  ///< known once all is asked for and has come
    bool asked_for = false;
  };

  void admit(Cycle now);
  void begin(const Command& command, Cycle now);
  void send(const exec::BulkCopy& copy, Cycle now);
  void end(const Command& command, Cycle now);
  void land(Cycle now);

  config::Tma params_;
  exec::Machine& machine_;
  MemoryLink& link_;
  MbarrierUnit& mbarriers_;
  TimedTickets& tickets_;
  Extension& extension_;
  Stats& stats_;

  Ring<Command> commands_;
  std::size_t admitted_ = 0;  ///< how many of them have read their operands

  bool walking_ = false;  ///< the oldest command has begun
  std::vector<exec::GlobalRun> runs_;
  std::size_t next_run_ = 0;
  Cycle walk_began_ = 0;
  Cycle walk_ends_ = 0;  ///< at the earliest
  Cycle next_request_ = 0;

  Ring<Load> loads_;
  std::uint64_t oldest_load_ = 0;
  double loads_paced_to_ = 0;  ///< a cycle, and a part of it
};

}  // namespace fiber::hw
