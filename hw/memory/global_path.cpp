#include "hw/memory/global_path.hpp"

#include <algorithm>
#include <bit>

#include "hw/memory/wavefronts.hpp"

namespace fiber::hw {
namespace {

/// An ATOM does even if it drops the old values, and has a scoreboard for them.
bool returns_data(const MemoryOperation& operation) {
  return operation.op_class == isa::OpClass::kAtomic &&
         (operation.destination.width != 0 || operation.result.scoreboard != isa::kNoScoreboard);
}

Wavefronts destination_passes(const exec::AsyncCopy& copy) {
  exec::MemoryAccess access{.lanes = copy.lanes, .bytes = copy.bytes};
  std::ranges::copy(copy.destination, access.address.begin());
  return count_wavefronts(access, Pairing::kNever);
}

}  // namespace

GlobalPath::GlobalPath(const config::Config& config, unsigned cache_bytes, unsigned local_bytes,
                       PortOf<L1Cache>& l1, MemoryLink& link, Stats& stats)
    : params_(config.l1),
      fences_(config.fences),
      // What a hit takes beyond a shared-memory load, which has one address register less to read.
      hit_cycles_(config.l1.latency - config.shared.latency - config.load_store.source_interval),
      cache_lines_(std::max(1U, cache_bytes / kLineBytes)),
      coalescer_(local_bytes, config.l1.tags_per_cycle),
      l1_(l1),
      link_(link),
      stats_(stats) {}

GlobalPath::Index GlobalPath::allocate() {
  if (unused_.empty()) {
    accesses_.emplace_back();
    return static_cast<Index>(accesses_.size() - 1);
  }
  const Index index = unused_.back();
  unused_.pop_back();
  accesses_[index] = {};
  return index;
}

MemoryRequest& GlobalPath::request(const LineSectors& wanted, Index waiting) {
  const unsigned first = std::countr_zero(wanted.sectors);
  const unsigned end = std::bit_width(wanted.sectors);
  MemoryRequest& sent = unsent_.extend();
  sent = {.address = wanted.line * kLineBytes + std::uint64_t{first} * kSectorBytes,
          .bytes = (end - first) * kSectorBytes,
          .skipped_sectors = static_cast<unsigned>(low_bits(end) & ~low_bits(first) & ~wanted.sectors)};
  sent.tag = next_fill();
  Fill& fill = fills_.extend();
  fill.answered = false;
  fill.waiting.clear();
  fill.writer = nullptr;
  if (waiting != kNone) {
    fill.waiting.push_back(waiting);
    ++accesses_[waiting].awaited;
    stats_.l2_to_sm_bytes += std::uint64_t{count_bits(wanted.sectors)} * kSectorBytes;
  }
  return sent;
}

void GlobalPath::read(const LineSectors& wanted, const MemoryOperation& operation, Index index) {
  Pending& pending = accesses_[index];
  unsigned missing = wanted.sectors;
  if (!operation.access.bypass_l1) {
    const L1Cache::Out found = l1_({wanted, L1Cache::Action::kRead, next_fill()});
    missing = found.missing;
    stats_.l1_sector_hits += count_bits(wanted.sectors & ~missing);
    if (missing == 0 && found.fill >= oldest_fill_ && !fills_[found.fill - oldest_fill_].answered) {
      fills_[found.fill - oldest_fill_].waiting.push_back(index);
      ++pending.awaited;
    }
  }
  if (missing == 0) return;
  request({wanted.line, missing}, index);
  // Only a copy that bypasses L1 has another place for its data.
  if (operation.copies && operation.access.bypass_l1) return;
  ++pending.lines_reserved;
  ++lines_reserved_;
}

// L1 writes through, and keeps what is stored.
void GlobalPath::write(const Coalescer::Line& line, const MemoryOperation& operation, Index index) {
  const bool atomic = operation.op_class == isa::OpClass::kAtomic;
  l1_({line.touched, atomic ? L1Cache::Action::kDrop : L1Cache::Action::kWrite});
  MemoryRequest& sent = request(line.touched, returns_data(operation) ? index : kNone);
  sent.write = true;
  fills_.back().writer = operation.result.weft;
  ++operation.result.weft->unanswered_writes;
  if (line.written.count() != sent.bytes) sent.byte_mask = line.written;
  if (atomic) sent.atomic = {operation.access.update, coalescer_.among_lone_lanes(line)};
  stats_.sm_to_l2_bytes += std::uint64_t{count_bits(line.touched.sectors)} * kSectorBytes;
}

void GlobalPath::count_passes(const MemoryOperation& operation, const exec::AsyncCopy* copy,
                              Pending& pending) const {
  const exec::MemoryAccess& lanes = operation.access;
  Access& access = pending.access;
  // Data that bypasses L1 on its way to shared memory is written as it arrives.
  if (lanes.lanes == 0 || (copy != nullptr && lanes.bypass_l1)) return;
  // Each lane's stack has a bank to itself.
  const unsigned words = divide_rounding_up(lanes.bytes, 4);
  const Wavefronts wavefronts = lanes.space == exec::Space::kLocal ? Wavefronts{words, words}
                                                                   : count_wavefronts(lanes, Pairing::kNever);
  access.passes = wavefronts.needed;
  if (copy != nullptr) {
    const Wavefronts written = destination_passes(*copy);
    stats_.smem_wavefronts += written.needed;
    stats_.smem_bank_conflicts += written.conflicts;
    stats_.executions[operation.pc].bank_conflicts += written.conflicts;
    access.passes =
        std::max(access.passes, written.needed) + params_.copy_cycles * (pending.lines_reserved != 0 ? 2 : 1);
    access.delay = hit_cycles_ + access.passes;  // it goes round again, to be written
    return;
  }
  access.delay = wavefronts.ideal - 1;
  // An atomic's old values are written to the banks, and then read.
  const bool updates = lanes.update != exec::Update::kNone && lanes.update != exec::Update::kCompare;
  if (updates && returns_data(operation)) access.passes *= 2;
}

void GlobalPath::keep_in_order(const WeftContext& weft, Index index) {
  Index& last = copies_of(weft).last;
  if (last != kNone) {
    accesses_[last].next_copy = index;
    ++accesses_[index].awaited;
  }
  last = index;
}

void GlobalPath::accept(const MemoryOperation& operation, Cycle now) {
  const WeftContext& weft = *operation.result.weft;
  const exec::AsyncCopy* copy = operation.copies ? &weft.copies[copies_of(weft).accepted++] : nullptr;
  const Index index = allocate();
  Pending& pending = accesses_[index];
  pending.access = {operation.result, operation.destination, operation.copies};
  pending.access.pc = operation.pc;

  const std::vector<Coalescer::Line>& lines = coalescer_.gather(operation, copy);
  const bool writes =
      operation.op_class == isa::OpClass::kStore || operation.op_class == isa::OpClass::kAtomic;
  for (const Coalescer::Line& line : lines) {
    if (writes) {
      write(line, operation, index);
    } else {
      read(line.touched, operation, index);
    }
  }
  if (operation.op_class == isa::OpClass::kFence) {
    // A round trip behind the earlier writes. The compiler always has L1 dropped after it.
    request({kLocalBase / kLineBytes, 1}, index);
    l1_({.action = L1Cache::Action::kDropAll});
    pending.access.fence = true;
    pending.after_response = operation.scope == Scope::kSystem ? fences_.system_cycles : fences_.gpu_cycles;
  }
  const bool commit = operation.op_class == isa::OpClass::kAsyncCommit;
  if (commit) pending.after_response = hit_cycles_;
  if (operation.copies || commit) keep_in_order(weft, index);

  count_passes(operation, copy, pending);
  tags_free_at_ = now + coalescer_.tag_cycles();
  stats_.use({Unit::kL1Tags, 0, now, tags_free_at_ - now, operation.pc});
  pending.looked_up = tags_free_at_ - 1 + hit_cycles_;
  if (pending.awaited == 0) make_ready(index, pending.looked_up);
}

void GlobalPath::make_ready(Index index, Cycle at) {
  ready_[accesses_[index].access.result.weft->subpartition].emplace(at, index);
  ++ready_count_;
  first_ready_ = std::min(first_ready_, at);
}

void GlobalPath::release(Index index, Cycle at) {
  Pending& pending = accesses_[index];
  if (--pending.awaited == 0) make_ready(index, std::max(at + pending.after_response, pending.looked_up));
}

void GlobalPath::step(Cycle now) {
  if (!unsent_.empty() && link_.try_send(unsent_.front(), now)) unsent_.pop();
  while (const std::optional<std::uint64_t> tag = link_.receive(now)) {
    Fill& fill = fills_[*tag - oldest_fill_];
    fill.answered = true;
    for (const Index index : fill.waiting) release(index, now);
    if (fill.writer != nullptr) --fill.writer->unanswered_writes;
    for (; !fills_.empty() && fills_.front().answered; fills_.pop()) ++oldest_fill_;
  }
}

void GlobalPath::pop(unsigned subpartition, Cycle now) {
  const Index index = ready_[subpartition].top().second;
  ready_[subpartition].pop();
  --ready_count_;
  first_ready_ = kNever;
  for (const ReadyQueue& ready : ready_) {
    if (!ready.empty()) first_ready_ = std::min(first_ready_, ready.top().first);
  }
  const Pending& pending = accesses_[index];
  Copies& copies = copies_of(*pending.access.result.weft);
  if (pending.access.copies) --copies.accepted;
  if (copies.last == index) copies.last = kNone;
  if (pending.next_copy != kNone) release(pending.next_copy, now);
  lines_reserved_ -= pending.lines_reserved;
  unused_.push_back(index);
}

Cycle GlobalPath::next_event(Cycle now) const {
  if (!unsent_.empty()) return now + 1;
  if (idle()) return kNever;
  const Cycle next = std::min(link_.next_response(), first_ready_);
  return std::max(now + 1, next);
}

}  // namespace fiber::hw
