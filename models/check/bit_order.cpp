#include "models/check/bit_order.hpp"

#include <fmt/core.h>

#include <utility>

namespace fiber::check {

void BitOrder::Bit::clear(const Change& change, bool by_take) {
  if (sets.empty()) return;
  std::swap(before, sets);
  sets.clear();
  cleared = change;
  taken = by_take;
}

BitOrder::Bit& BitOrder::bit_of(unsigned address, bool full) {
  if (registers_.empty()) {
    // The launch sets each empty bit, and is after nothing.
    registers_.assign(kVectorRegisters, {Bit{.sets = {std::make_shared<Set>()}}, Bit{}});
  }
  return registers_[address][full ? 1 : 0];
}

void BitOrder::set(unsigned weft, unsigned pc, const exec::BusyBits& bits,
                   std::shared_ptr<const Clock> products) {
  const Change change{weft, pc, clocks_.now(weft)};
  const auto made = std::make_shared<Set>(Set{.stamp = change.stamp, .products = std::move(products)});
  clocks_.release(weft, made->clock);
  for_each_bit(bits.mask, [&](unsigned index) {
    const unsigned address = bits.block * exec::kRegistersPerBlock + index;
    bit_of(address, !bits.full).clear(change, false);
    Bit& bit = bit_of(address, bits.full);
    bit.overtakes =
        (bit.sets.empty() || bit.overtakes) && bit.taken && !made->clock.is_after(bit.cleared.stamp);
    bit.last_set = change;
    const Change& opposite = bit_of(address, !bits.full).last_set;
    bit.rival = made->clock.is_after(opposite.stamp) ? std::nullopt : std::optional(opposite);
    // A set that follows another cannot be the first to end a wait.
    if (std::ranges::none_of(bit.sets,
                             [&](const auto& earlier) { return made->clock.is_after(earlier->stamp); }))
      bit.sets.push_back(made);
  });
}

Clock BitOrder::known_to_all(const Sets& sets) {
  std::optional<Clock> common;
  for (const auto& one : sets) {
    Clock known = one->clock;
    if (one->products) known.join(*one->products);
    if (common) known.meet(*common);
    common = std::move(known);
  }
  return std::move(common).value_or(Clock{});
}

Finding BitOrder::lost_set(const Bit& bit, unsigned address, bool full, const Change& take) {
  const char* state = full ? "full" : "empty";
  return {
      fmt::format("lost set of the {} bit of register {}", state, address),
      Site{bit.cleared.weft, bit.cleared.pc, "takes the bit"},
      {bit.last_set.weft, bit.last_set.pc,
       fmt::format("sets it {} again, and may do so before that take", state)},
      fmt::format("a bit does not count, so the two sets would be one, and the next take, by weft {}, would "
                  "never end; take the {} bit before each set",
                  take.weft, full ? "empty" : "full")};
}

Finding BitOrder::undone_set(const Bit& bit, unsigned address, bool full, const Change& wait) {
  const char* state = full ? "full" : "empty";
  const char* other = full ? "empty" : "full";
  return {fmt::format("lost set of the {} bit of register {}", state, address),
          Site{bit.rival->weft, bit.rival->pc, fmt::format("sets it {}", other)},
          {bit.last_set.weft, bit.last_set.pc, fmt::format("sets it {}, and may do so before that", state)},
          fmt::format("each set clears the other bit, so weft {}'s wait would never end; wait for the {} bit "
                      "before this set",
                      wait.weft, other)};
}

std::optional<Finding> BitOrder::pass(unsigned weft, unsigned pc, const exec::BusyBits& bits) {
  const Change change{weft, pc, clocks_.now(weft)};
  Clock learnt;
  Sets enders;
  Sets previous;
  for (std::uint32_t rest = bits.mask; rest != 0; rest &= rest - 1) {
    const unsigned address = bits.block * exec::kRegistersPerBlock + std::countr_zero(rest);
    Bit& bit = bit_of(address, bits.full);
    if (bits.take && bit.taken && (bit.overtakes || bit.sets.empty()))
      return lost_set(bit, address, bits.full, change);
    if (bit.rival) return undone_set(bit, address, bits.full, change);
    enders = bit.sets;
    // A wait that could have come before the clearing could have passed on what that undid. But it makes no
    // difference which of two rival takes is first.
    const bool early = !clocks_.of(weft).is_after(bit.cleared.stamp) && !(bits.take && bit.taken);
    if (early || enders.empty()) enders.insert(enders.end(), bit.before.begin(), bit.before.end());
    if (enders != previous) learnt.join(known_to_all(enders));
    std::swap(enders, previous);
    if (bits.take) bit.clear(change, true);
  }
  clocks_.of(weft).join(learnt);
  return std::nullopt;
}

}  // namespace fiber::check
