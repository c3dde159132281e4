#include "hw/memory/memory_queue.hpp"

#include <algorithm>

namespace fiber::hw {

MemoryOperation& MemoryQueue::push(std::span<const RegisterFile::Run> sources, const Ticket& sources_read,
                                   Cycle now) {
  Entry& entry = entries_.extend();
  entry.sources_read = sources_read;
  entry.first_read_at = now + params_.source_delay;
  entry.source_count = 0;
  entry.sources_done = 0;
  for (const RegisterFile::Run& run : sources) {
    for (unsigned i = 0; i < run.width; ++i) entry.sources[entry.source_count++] = run.address + i;
  }
  return entry.operation;
}

void MemoryQueue::read_sources(Cycle now) {
  while (complete_ < entries_.size() && now >= bus_free_at_) {
    Entry& entry = entries_[complete_];
    if (now < entry.first_read_at) return;
    // An instruction with no register source still takes one turn on the bus.
    if (entry.sources_done < std::max(entry.source_count, 1U)) {
      if (entry.source_count != 0 && !registers_({now, entry.sources[entry.sources_done]}).granted) return;
      ++entry.sources_done;
      bus_free_at_ = now + params_.source_interval;
      return;
    }
    entry.sources_read.close();
    ++complete_;
  }
}

void MemoryQueue::pop() {
  entries_.pop();
  --complete_;
}

void WriteBackQueue::step(Cycle now) {
  while (!entries_.empty()) {
    Entry& entry = entries_.front();
    RegisterFile::Run& rest = entry.destination;
    if (now < (rest.width > 1 ? entry.first_data : entry.last_data)) return;
    if (rest.width != 0) {
      if (now < bus_free_at_ || !registers_({now, rest.address, /*write=*/true}).granted) return;
      bus_free_at_ = now + params_.return_interval;
      ++rest.address;
      if (--rest.width != 0) return;
    }
    entry.result.close();
    entries_.pop();
  }
}

Cycle WriteBackQueue::next_event(Cycle now) const {
  return entries_.empty() ? kNever : std::max(now + 1, entries_.front().first_data);
}

}  // namespace fiber::hw
