#include "hw/memory/coalescer.hpp"

#include <algorithm>
#include <array>

namespace fiber::hw {
namespace {

LineBytes bytes_at(std::uint64_t address, unsigned bytes) {
  return LineBytes(low_bits(bytes)) << address % kLineBytes;
}

}  // namespace

Coalescer::Line& Coalescer::touch(std::uint64_t address, unsigned shared_line, const LineBytes* exclusive) {
  const std::uint64_t line = address / kLineBytes;
  const auto takes_it = [&](const Line& seen) {
    return seen.touched.line == line && seen.shared_line == shared_line &&
           (exclusive == nullptr || (seen.written & *exclusive).none());
  };
  // The lane before has usually touched the same line, but an atomic fills the earlier requests first.
  const auto found = exclusive == nullptr && !lines_.empty() && takes_it(lines_.back())
                         ? lines_.end() - 1
                         : std::ranges::find_if(lines_, takes_it);
  Line& entry = found != lines_.end()
                    ? *found
                    : lines_.emplace_back(Line{.touched = {line, 0}, .shared_line = shared_line});
  entry.touched.sectors |= 1U << (address % kLineBytes / kSectorBytes);
  ++entry.lanes;
  return entry;
}

// A weft's stacks are interleaved word by word, so that the same variable of all lanes is one line.
void Coalescer::gather_stacks(const MemoryOperation& operation, bool writes) {
  const exec::MemoryAccess& access = operation.access;
  const WeftContext& weft = *operation.result.weft;
  const std::uint64_t words = divide_rounding_up(local_bytes_, kWordBytes);
  const std::uint64_t base =
      kLocalBase + (weft.slot * kSubpartitions + weft.subpartition) * words * kLineBytes;
  for (unsigned offset = 0; offset < access.bytes; offset += kWordBytes) {
    for_each_bit(access.lanes, [&](unsigned lane) {
      const std::uint64_t address =
          base + (access.address[lane] + offset) / kWordBytes * kLineBytes + std::uint64_t{lane} * kWordBytes;
      Line& line = touch(address, 0, nullptr);
      if (writes) line.written |= bytes_at(address, std::min(access.bytes, kWordBytes));
    });
  }
}

const std::vector<Coalescer::Line>& Coalescer::gather(const MemoryOperation& operation,
                                                      const exec::AsyncCopy* copy) {
  const exec::MemoryAccess& access = operation.access;
  const bool atomic = operation.op_class == isa::OpClass::kAtomic;
  const bool writes = atomic || operation.op_class == isa::OpClass::kStore;
  lines_.clear();
  if (access.space == exec::Space::kLocal) {
    gather_stacks(operation, writes);
  } else if (writes) {
    for_each_bit(access.lanes, [&](unsigned lane) {
      const LineBytes bytes = bytes_at(access.address[lane], access.bytes);
      touch(access.address[lane], 0, atomic ? &bytes : nullptr).written |= bytes;
    });
  } else {
    const bool direct = copy != nullptr && access.bypass_l1;
    for_each_bit(access.lanes, [&](unsigned lane) {
      touch(access.address[lane], direct ? copy->destination[lane] / kLineBytes : 0, nullptr);
    });
  }
  schedule_tags();
  return lines_;
}

void Coalescer::schedule_tags() {
  std::array<std::uint8_t, kLanes> count{};
  tag_cycles_ = 1;
  crowded_cycles_ = 0;
  for (Line& line : lines_) {
    // Folded, so that any power-of-two stride uses all banks.
    auto folded = static_cast<std::uint32_t>(line.touched.line);
    for (const unsigned shift : {16U, 8U, 4U, 2U}) folded ^= folded >> shift;
    line.tag_cycle = count[folded % tag_banks_]++;
    tag_cycles_ = std::max(tag_cycles_, line.tag_cycle + 1);
    // Only a stack's lines, which no atomic asks this of, can take more cycles than there are lanes.
    if (line.lanes > 1) crowded_cycles_ |= bit(line.tag_cycle % kLanes);
  }
}

}  // namespace fiber::hw
