#pragma once

#include "hw/core/extension.hpp"
#include "hw/core/timed_tickets.hpp"
#include "hw/memory/global_path.hpp"
#include "hw/memory/mbarrier_unit.hpp"
#include "hw/memory/memory_queue.hpp"
#include "hw/memory/shared_memory.hpp"

namespace fiber::hw {

/// Takes one operation at a time from the four memory queues, and sends it to shared memory, L1 or the
/// mbarriers.
class LoadStoreUnit {
 public:
  struct Client {
    MemoryQueue* requests = nullptr;
    WriteBackQueue* results = nullptr;
  };

  LoadStoreUnit(const config::Config& config, const PerSubpartition<Client>& clients,
                PortOf<SharedMemory>& banks, GlobalPath& global, MbarrierUnit& mbarriers,
                TimedTickets& tickets, Extension& extension, Stats& stats);

  void step(Cycle now);
  /// Whether it holds operations that have yet to start.
  [[nodiscard]] bool busy() const { return !shared_line_.waiting.empty() || !global_line_.waiting.empty(); }

 private:
  /// Operations of all four subpartitions that wait, in order, for shared memory or for L1's tags.
  struct Line {
    Ring<MemoryOperation> waiting;
    unsigned entries = 0;
    Cycle started = kNever;  ///< when the last one left
  };

  [[nodiscard]] WriteBackQueue& results_of(const Ticket& result) const {
    return *clients_[result.weft->subpartition].results;
  }
  [[nodiscard]] bool banks_accept(const Ticket& result, Cycle now) const;
  bool try_accept(const MemoryOperation& operation, Cycle now);
  void advance(Line& line, Cycle now);
  bool start(const MemoryOperation& operation, Cycle now);
  bool start_shared(const MemoryOperation& operation, Cycle now);
  bool start_collective(const MemoryOperation& operation, Cycle now);
  void read_l1(Cycle now);
  void finish_global(const GlobalPath::Access& access, Cycle now);
  /// The result is back `delay` later than usual.
  void use_banks(const SharedMemory::In& request, const Ticket& result, const RegisterFile::Run& destination,
                 unsigned delay, unsigned pc);

  config::LoadStore params_;
  config::Collectives collectives_;
  unsigned return_cycles_;  ///< from a pass over the banks to the register file
  unsigned matrix_return_interval_;
  PerSubpartition<Client> clients_;
  PortOf<SharedMemory>& banks_;
  GlobalPath& global_;
  MbarrierUnit& mbarriers_;
  TimedTickets& tickets_;
  Extension& extension_;
  Stats& stats_;

  Line shared_line_;
  Line global_line_;
  unsigned next_client_ = 0;
  Cycle accepts_at_ = 0;
  Cycle banks_free_at_ = 0;
  Cycle returns_free_at_ = 0;
  bool l1_went_last_ = false;
  unsigned next_l1_client_ = 0;
  Cycle collectives_free_at_ = 0;
};

}  // namespace fiber::hw
