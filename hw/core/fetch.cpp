#include "hw/core/fetch.hpp"

#include <algorithm>

namespace fiber::hw {

Fetch::Fetch(const config::Config& config, std::size_t instructions)
    : params_(config.fetch),
      constant_miss_latency_(config.constants.miss_latency),
      arrival_(instructions / kInstructionsPerLine + 1, kNever) {}

void Fetch::request(unsigned line, Cycle now) {
  if (arrival_[line] != kNever) return;
  if (resident_.size() == params_.l0_lines) {
    arrival_[resident_.front()] = kNever;
    resident_.pop();
  }
  resident_.push(line);
  const Cycle start = std::max(now, link_free_at_);
  link_free_at_ = start + params_.l1_interval;
  arrival_[line] = start + params_.l1_latency;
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
