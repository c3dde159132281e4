// A subpartition's two ends of the memory pipeline.
#pragma once

#include <array>

#include "hw/core/register_file.hpp"
#include "hw/core/weft_context.hpp"
#include "hw/port.hpp"
#include "hw/ring.hpp"

namespace fiber::hw {

/// Of a fence.
enum class Scope : std::uint8_t { kCta, kGpu, kSystem };

/// An instruction on its way to the load/store unit.
struct MemoryOperation {
  isa::OpClass op_class = isa::OpClass::kLoad;
  bool global = false;        ///< goes through L1, not shared memory
  exec::MemoryAccess access;  ///< no lanes, if it has no addresses or its guard is false
  bool copies = false;        ///< has a place in its weft's `copies`
  std::optional<exec::PhaseWait> phase;
  Scope scope = Scope::kCta;
  unsigned rounds = 0;  ///< of a MATCH or REDUX
  unsigned pc = 0;
  RegisterFile::Run destination;
  Ticket result;
};

/// Of a MEMBAR.
Scope scope_of(const isa::Instruction& fence);

/// Memory instructions wait here in order. They read their sources late, one register at a time, through
/// ports that the arithmetic leaves free.
class MemoryQueue {
 public:
  MemoryQueue(const config::LoadStore& params, PortOf<RegisterFile::Spare>& registers, unsigned subpartition,
              Stats& stats)
      : params_(params), registers_(registers), subpartition_(subpartition), stats_(stats) {}

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool full() const { return entries_.size() >= params_.queue_entries; }

  /// Returns the operation, for the caller to fill in. `sources_read` is closed when they have been.
  MemoryOperation& push(std::span<const RegisterFile::Run> sources, const Ticket& sources_read,
                        bool first_is_read, Cycle now);

  /// After the cycle's fixed-latency reads are booked.
  void read_sources(Cycle now);
  /// Whether an instruction that issues now can have its first register read at once.
  [[nodiscard]] bool keeps_up() const { return entries_.size() < params_.read_ahead; }

  /// Until then, sources are read no more often than every `interval`.
  void slow_down(Cycle until, unsigned interval) {
    slow_until_ = until;
    slow_interval_ = interval;
  }
  /// Whether it will be waiting to read a register by then.
  [[nodiscard]] bool wants_port_by(Cycle cycle) const;

  /// The oldest operation, once it has all its sources.
  [[nodiscard]] const MemoryOperation* head() const {
    return complete_ != 0 ? &entries_.front().operation : nullptr;
  }
  void pop();

 private:
  static constexpr unsigned kMostSources = 4 * isa::kSourcePositions;

  struct Entry {
    MemoryOperation operation;
    Ticket sources_read;
    Cycle first_read_at = 0;
    std::array<RegisterAddress, kMostSources> sources{};
    unsigned source_count = 0;
    unsigned sources_done = 0;
    bool first_is_read = false;  ///< as the instruction issued

    [[nodiscard]] bool needs_port() const {
      return sources_done < source_count && (sources_done != 0 || !first_is_read);
    }
  };

  config::LoadStore params_;
  PortOf<RegisterFile::Spare>& registers_;
  unsigned subpartition_;
  Stats& stats_;
  Ring<Entry> entries_;
  Cycle slow_until_ = 0;
  unsigned slow_interval_ = 0;
  unsigned complete_ = 0;  ///< how many entries have all their sources
  Cycle bus_free_at_ = 0;
};

/// Loaded data returns in order, a beat for each pass over the banks, and yields the write port to arithmetic
/// results.
class WriteBackQueue {
 public:
  struct Entry {
    Ticket result;
    RegisterFile::Run destination;
    Cycle first_data = 0;
    Cycle last_data = 0;
    unsigned beats = 0;
    unsigned pc = 0;
  };

  WriteBackQueue(const config::LoadStore& params, PortOf<RegisterFile::Spare>& registers,
                 unsigned subpartition, Stats& stats)
      : params_(params), registers_(registers), subpartition_(subpartition), stats_(stats) {}

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  void push(const Entry& entry) { entries_.push(entry); }
  /// Whether data has piled up behind the return bus, so that the load/store unit must hold back.
  [[nodiscard]] bool backed_up(Cycle now) const {
    return entries_.size() > params_.return_backlog && entries_[params_.return_backlog].first_data < now;
  }

  void step(Cycle now);
  [[nodiscard]] Cycle next_event(Cycle now) const;

 private:
  /// Returns whether the whole result is written.
  bool write(Entry& entry, Cycle now);

  config::LoadStore params_;
  PortOf<RegisterFile::Spare>& registers_;
  unsigned subpartition_;
  Stats& stats_;
  Ring<Entry> entries_;
  Cycle bus_free_at_ = 0;
  unsigned rest_of_beat_ = 0;  ///< registers that have crossed the bus and are yet to be written
};

}  // namespace fiber::hw
