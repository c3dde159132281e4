#include "hw/core/fetch.hpp"

#include <algorithm>

namespace fiber::hw {

Fetch::Fetch(const config::Config& config, std::size_t instructions)
    : params_(config.fetch),
      constant_miss_latency_(config.constants.miss_latency),
      arrival_(instructions / kInstructionsPerLine + 1, kNever) {
  for (unsigned line = 0; line < std::min<std::size_t>(arrival_.size(), params_.cache_lines); ++line) {
    resident_.push_back(line);
    arrival_[line] = 0;
  }
}

// Pseudo-random, so that a loop just too long for the cache loses a little, as on silicon, not everything.
unsigned& Fetch::victim_for(unsigned line) {
  while (true) {
    victim_seed_ = victim_seed_ * 1664525U + 1013904223U;
    unsigned& victim = resident_[(victim_seed_ >> 16U) % resident_.size()];
    const bool being_prefetched =
        victim <= line + params_.prefetch_lines && line <= victim + params_.prefetch_lines;
    if (!being_prefetched) return victim;
  }
}

void Fetch::request(unsigned line, Cycle now) {
  if (arrival_[line] != kNever) return;
  unsigned& victim = victim_for(line);
  arrival_[victim] = kNever;
  victim = line;
  const Cycle start = std::max(now, link_free_at_);
  link_free_at_ = start + params_.miss_interval;
  arrival_[line] = start + params_.miss_latency;
}

Cycle Fetch::instruction_ready(unsigned pc, Cycle now) {
  const unsigned line = pc / kInstructionsPerLine;
  request(line, now);
  const Cycle ready = arrival_[line];
  const std::size_t end = std::min<std::size_t>(line + 1 + params_.prefetch_lines, arrival_.size());
  for (unsigned next = line + 1; next < end; ++next) request(next, now);
  return ready;
}

Cycle Fetch::constant_ready(unsigned line, Cycle now) {
  if (line >= constant_arrival_.size()) constant_arrival_.resize(line + 1, kNever);
  Cycle& arrival = constant_arrival_[line];
  if (arrival == kNever) arrival = now + constant_miss_latency_;
  return arrival;
}

}  // namespace fiber::hw
