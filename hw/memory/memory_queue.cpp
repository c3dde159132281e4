#include "hw/memory/memory_queue.hpp"

#include <algorithm>

namespace fiber::hw {

Scope scope_of(const isa::Instruction& fence) {
  using enum Scope;
  constexpr std::array kScopes{kCta, kCta, kGpu, kSystem, kGpu};  // CTA, SM, GPU, SYS, VC
  return kScopes[fence.modifiers.scope];
}

MemoryOperation& MemoryQueue::push(std::span<const RegisterFile::Run> sources, const Ticket& sources_read,
                                   bool first_is_read, Cycle now) {
  Entry& entry = entries_.extend();
  entry.sources_read = sources_read;
  entry.first_read_at = now + params_.source_delay;
  entry.source_count = 0;
  entry.sources_done = 0;
  entry.first_is_read = first_is_read;
  for (const RegisterFile::Run& run : sources) {
    for (unsigned i = 0; i < run.width; ++i) entry.sources[entry.source_count++] = run.address + i;
  }
  return entry.operation;
}

void MemoryQueue::read_sources(Cycle now) {
  while (complete_ < std::min<std::size_t>(entries_.size(), params_.read_ahead) && now >= bus_free_at_) {
    Entry& entry = entries_[complete_];
    if (now < entry.first_read_at) return;
    // All but a fence take a turn on the bus even with no register source.
    const unsigned least_turns = entry.operation.op_class == isa::OpClass::kFence ? 0 : 1;
    if (entry.sources_done < std::max(entry.source_count, least_turns)) {
      if (entry.needs_port() && !registers_({now, entry.sources[entry.sources_done]}).granted) return;
      ++entry.sources_done;
      // A register is read ahead of its turn on the bus, so a port that is busy for a cycle costs nothing.
      const Cycle turn = std::max({bus_free_at_, entry.first_read_at, now + 1 - params_.source_interval});
      const bool slow = now < slow_until_ && entry.source_count != 0;
      bus_free_at_ = slow ? now + slow_interval_ : turn + params_.source_interval;
      const Cycle from = slow ? now : turn;
      stats_.use({Unit::kOperandBus, subpartition_, from, bus_free_at_ - from, entry.operation.pc});
      return;
    }
    entry.sources_read.close();
    ++complete_;
  }
}

bool MemoryQueue::wants_port_by(Cycle cycle) const {
  if (complete_ >= std::min<std::size_t>(entries_.size(), params_.read_ahead) || cycle < bus_free_at_)
    return false;
  const Entry& entry = entries_[complete_];
  return entry.first_read_at <= cycle && entry.needs_port();
}

void MemoryQueue::pop() {
  entries_.pop();
  --complete_;
}

bool WriteBackQueue::write(Entry& entry, Cycle now) {
  RegisterFile::Run& rest = entry.destination;
  if (rest_of_beat_ == 0) {
    if (now < bus_free_at_ || now < (entry.beats > 1 ? entry.first_data : entry.last_data)) return false;
    bus_free_at_ = now + params_.return_interval;
    stats_.use({Unit::kReturnBus, subpartition_, now, params_.return_interval, entry.pc});
    // When lanes share their data one beat fills several registers; under bank conflicts one takes several
    // beats.
    rest_of_beat_ = rest.width / std::max(entry.beats--, 1U);
  }
  while (rest_of_beat_ != 0) {
    const unsigned count = std::min(rest_of_beat_, 2U);
    if (!registers_({now, rest.address, /*write=*/true, /*pair=*/count == 2}).granted) return false;
    rest_of_beat_ -= count;
    rest.width -= count;
    rest.address += count;
  }
  return rest.width == 0;
}

void WriteBackQueue::step(Cycle now) {
  for (; !entries_.empty(); entries_.pop()) {
    Entry& entry = entries_.front();
    if (entry.destination.width != 0) {
      if (!write(entry, now)) return;
    } else if (now < entry.last_data || (entry.beats != 0 && now < bus_free_at_)) {
      return;
    } else if (entry.beats != 0) {
      const Cycle from = std::max(bus_free_at_, entry.first_data);
      bus_free_at_ = from + Cycle{entry.beats} * params_.return_interval;
      stats_.use({Unit::kReturnBus, subpartition_, from, bus_free_at_ - from, entry.pc});
    }
    entry.result.close();
  }
}

Cycle WriteBackQueue::next_event(Cycle now) const {
  return entries_.empty() ? kNever : std::max(now + 1, entries_.front().first_data);
}

}  // namespace fiber::hw
