#include "hw/core/constant_unit.hpp"

#include <algorithm>

#include "hw/fiber/contracts.hpp"

namespace fiber::hw {
namespace {

constexpr unsigned kConstantLineBytes = 64;
constexpr unsigned kWays = 4;
constexpr unsigned kOuterBlockBytes = 256;

Cycle& entry(std::vector<Cycle>& table, unsigned index) {
  if (index >= table.size()) table.resize(index + 1, kNever);
  return table[index];
}

}  // namespace

ConstantUnit::ConstantUnit(const config::Constants& params)
    : params_(params),
      operands_(kSubpartitions, {{params.cache_lines, kWays}, params.miss_latency, {}}),
      loads_{{params.cache_lines, kWays}, params.load_miss_latency, {}} {}

// The launch brings bank 0, with the parameters, along.
Cycle ConstantUnit::reaches_outer_cache(unsigned address, Cycle now) {
  if (address < kBankBytes) return now;
  Cycle& arrival = entry(outer_arrival_, address / kOuterBlockBytes);
  if (arrival == kNever) arrival = now + params_.cold_latency;
  return std::max(arrival, now);
}

Cycle ConstantUnit::read(Cache& cache, unsigned address, Cycle now) {
  const unsigned line = address / kConstantLineBytes;
  Cycle& arrival = entry(cache.arrival, line);
  if (!cache.tags.touch(line)) arrival = reaches_outer_cache(address, now) + cache.miss_latency;
  return std::max(arrival, now);
}

Cycle ConstantUnit::operand_ready(unsigned subpartition, unsigned address, Cycle now) {
  return read(operands_[subpartition], address, now);
}

Cycle ConstantUnit::take_turn(Cycle now) {
  const Cycle start = std::max(now, free_at_);
  free_at_ = start + params_.interval;
  return start;
}

Cycle ConstantUnit::load(std::span<const unsigned> addresses, Cycle now) {
  Cycle last = take_turn(now);
  if (!addresses.empty()) last = read(loads_, addresses.front(), last);
  for (std::size_t i = 1; i < addresses.size(); ++i) {
    last = read(loads_, addresses[i], std::max(take_turn(now), last + params_.replay_cycles));
  }
  return last + params_.load_latency;
}

}  // namespace fiber::hw
