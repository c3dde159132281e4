#include "hw/memory/global_path.hpp"

#include <algorithm>

#include "hw/memory/shared_memory.hpp"

namespace fiber::hw {
namespace {

/// Stacks lie above every buffer.
constexpr std::uint64_t kLocalBase = std::uint64_t{1} << 56U;
constexpr unsigned kWordBytes = 4;

bool writes(const MemoryOperation& operation) {
  return operation.op_class == isa::OpClass::kStore || operation.op_class == isa::OpClass::kAtomic;
}

}  // namespace

GlobalPath::GlobalPath(const config::Config& config, unsigned local_bytes, PortOf<L1Cache>& l1,
                       MemoryLink& link, Stats& stats)
    : params_(config.l1),
      // What a hit takes beyond a shared-memory load, which has one address register less to read.
      hit_cycles_(config.l1.latency - config.shared.latency - config.load_store.source_interval),
      local_bytes_(local_bytes),
      l1_(l1),
      link_(link),
      stats_(stats) {}

GlobalPath::Line& GlobalPath::touch(std::uint64_t address) {
  const std::uint64_t line = address / kLineBytes;
  auto found = std::find_if(lines_.rbegin(), lines_.rend(),
                            [line](const Line& seen) { return seen.touched.line == line; });
  Line& entry = found != lines_.rend() ? *found : lines_.emplace_back(Line{{line, 0}});
  entry.touched.sectors |= 1U << (address % kLineBytes / kSectorBytes);
  return entry;
}

void GlobalPath::coalesce(const MemoryOperation& operation) {
  const exec::MemoryAccess& access = operation.access;
  lines_.clear();
  if (access.space != exec::Space::kLocal) {
    for_each_bit(access.lanes, [&](unsigned lane) {
      Line& line = touch(access.address[lane]);
      if (writes(operation))
        line.written |= LineBytes(low_bits(access.bytes)) << access.address[lane] % kLineBytes;
    });
    return;
  }
  // A weft's stacks are interleaved word by word, so that the same variable of all lanes is one line.
  const WeftContext& weft = *operation.result.weft;
  const std::uint64_t words = divide_rounding_up(local_bytes_, kWordBytes);
  const std::uint64_t base =
      kLocalBase + (weft.slot * kSubpartitions + weft.subpartition) * words * kLineBytes;
  for_each_bit(access.lanes, [&](unsigned lane) {
    for (unsigned offset = 0; offset < access.bytes; offset += kWordBytes) {
      touch(base + (access.address[lane] + offset) / kWordBytes * kLineBytes +
            std::uint64_t{lane} * kWordBytes);
    }
  });
}

unsigned GlobalPath::request(LineSectors wanted, const LineBytes* written, std::optional<std::uint64_t> tag) {
  unsigned requests = 0;
  for (; wanted.sectors != 0; ++requests) {
    const unsigned first = std::countr_zero(wanted.sectors);
    const unsigned count = std::countr_one(wanted.sectors >> first);
    wanted.sectors &= ~low_bits(first + count);
    const unsigned bytes = count * kSectorBytes;
    const unsigned offset = first * kSectorBytes;
    MemoryRequest& sent = unsent_.extend();
    sent = {.address = wanted.line * kLineBytes + offset,
            .bytes = bytes,
            .write = written != nullptr,
            .tag = tag};
    if (sent.write && (*written >> offset << (kLineBytes - bytes)).count() != bytes)
      sent.byte_mask = *written;
    (sent.write ? stats_.sm_to_l2_bytes : stats_.l2_to_sm_bytes) += bytes;
  }
  return requests;
}

void GlobalPath::accept(const MemoryOperation& operation, Cycle now) {
  coalesce(operation);
  const exec::MemoryAccess& access = operation.access;
  const std::uint64_t tag = oldest_tag_ + accesses_.size();
  const bool returns_data = operation.destination.width != 0;
  unsigned responses = 0;
  for (const auto& [line, written] : lines_) {
    if (operation.op_class == isa::OpClass::kStore && access.space == exec::Space::kLocal) {
      l1_(line);  // stacks stay in L1
    } else if (writes(operation)) {
      const unsigned sent = request(line, &written, returns_data ? std::optional(tag) : std::nullopt);
      if (returns_data) responses += sent;
    } else {
      const unsigned missing = access.bypass_l1 ? line.sectors : l1_(line).missing;
      stats_.l1_sector_hits += std::popcount(line.sectors & ~missing);
      responses += request({line.line, missing}, nullptr, tag);
    }
  }
  const bool fence = operation.op_class == isa::OpClass::kFence;
  // A fence is a round trip behind the earlier writes.
  if (fence) responses += request({kLocalBase / kLineBytes, 1}, nullptr, tag);

  const auto lines = static_cast<unsigned>(lines_.size());
  tags_free_at_ = now + std::max(1U, divide_rounding_up(lines, params_.tags_per_cycle));
  // Data that bypasses L1 on its way to shared memory is written as it arrives.
  unsigned passes = 0;
  if (access.lanes != 0 && !(operation.copies && access.bypass_l1)) {
    passes = access.space == exec::Space::kLocal ? lines : count_wavefronts(access).needed;
  }
  accesses_.push({operation.result, operation.destination, operation.copies, fence, passes,
                  tags_free_at_ - 1 + hit_cycles_, responses});
}

void GlobalPath::step(Cycle now) {
  if (!unsent_.empty() && link_.try_send(unsent_.front(), now)) unsent_.pop();
  while (const std::optional<std::uint64_t> tag = link_.receive(now))
    --accesses_[*tag - oldest_tag_].responses_due;
}

const GlobalPath::Access* GlobalPath::head(Cycle now) const {
  if (accesses_.empty()) return nullptr;
  const Access& oldest = accesses_.front();
  return oldest.responses_due == 0 && oldest.looked_up <= now ? &oldest : nullptr;
}

void GlobalPath::pop() {
  accesses_.pop();
  ++oldest_tag_;
}

Cycle GlobalPath::next_event(Cycle now) const {
  if (!unsent_.empty()) return now + 1;
  if (accesses_.empty()) return kNever;
  const Access& oldest = accesses_.front();
  return std::max(now + 1, oldest.responses_due == 0 ? oldest.looked_up : link_.next_response());
}

}  // namespace fiber::hw
