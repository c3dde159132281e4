#include "models/exec/mbarrier.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

#include "models/exec/observer.hpp"
#include "models/exec/ops/access.hpp"

namespace fiber::exec {
namespace {

/// Holds minus its count, so that counting up to zero ends the wait.
struct Counter {
  unsigned low;
  unsigned bits;

  [[nodiscard]] std::uint64_t mask() const { return (std::uint64_t{1} << bits) - 1; }
  [[nodiscard]] std::uint32_t of(std::uint64_t word) const { return -(word >> low) & mask(); }
  [[nodiscard]] std::uint64_t holding(std::uint64_t count) const { return (-count & mask()) << low; }
};

constexpr Counter kExpected{1, 20};
constexpr Counter kBytes{21, 21};
constexpr Counter kPending{43, 20};
constexpr unsigned kPhaseBit = 63;
constexpr std::int64_t kMaxBytes = (1 << 20) - 1;

void store(Cta& cta, std::uint32_t address, std::uint64_t word) {
  std::memcpy(&cta.shared[address], &word, sizeof word);
}

}  // namespace

std::uint64_t mbarrier_word(const Cta& cta, std::uint32_t address) {
  std::uint64_t word = 0;
  std::memcpy(&word, &cta.shared[address], sizeof word);
  return word;
}

Mbarrier read_mbarrier(const Cta& cta, std::uint32_t address) {
  const std::uint64_t word = mbarrier_word(cta, address);
  const unsigned unused = 32 - kBytes.bits;
  return {kExpected.of(word), kPending.of(word),
          static_cast<std::int32_t>(kBytes.of(word) << unused) >> unused, word >> kPhaseBit != 0};
}

// No mbarrier has its lowest bit set.
bool is_initialised(const Cta& cta, std::uint32_t address) { return (mbarrier_word(cta, address) & 1) == 0; }

void update_mbarrier(Cta& cta, std::uint32_t address, const MbarrierUpdate& update, const Origin& origin) {
  if (!is_initialised(cta, address))
    origin.fault(cta, fmt::format("the mbarrier at {:#x} has not been initialised", address));
  Mbarrier state = read_mbarrier(cta, address);
  if (update.arrivals > state.pending) {
    origin.fault(cta,
                 fmt::format("too many arrivals at the mbarrier at {:#x}: {} more, with {} of {} pending",
                             address, update.arrivals, state.pending, state.expected));
  }
  const std::int64_t bytes = std::int64_t{state.bytes} + update.expected_bytes - update.completed_bytes;
  if (std::abs(bytes) > kMaxBytes) {
    origin.fault(cta, fmt::format("the mbarrier at {:#x} would count {} bytes, and its limit is {}", address,
                                  bytes, kMaxBytes));
  }
  state.pending -= update.arrivals;
  if (update.drops) state.expected -= update.arrivals;
  const bool ends_phase = state.pending == 0 && bytes == 0;
  if (cta.observer) cta.observer->mbarrier_updated(address, origin, ends_phase);
  if (ends_phase) {
    state.phase = !state.phase;
    state.pending = state.expected;
  }
  store(cta, address,
        kExpected.holding(state.expected) | kBytes.holding(bytes) | kPending.holding(state.pending) |
            std::uint64_t{state.phase} << kPhaseBit);
}

// The high word counts up from minus the pending count, and carries into its top bit, the phase. The low word
// holds minus the expected count in 30 bits.
std::uint64_t after_ampere_arrival(std::uint64_t word) {
  constexpr Counter kAmpereExpected{0, 30};
  constexpr Counter kAmperePending{32, 31};
  word += std::uint64_t{1} << kAmperePending.low;
  if (kAmperePending.of(word) == 0) word |= kAmperePending.holding(kAmpereExpected.of(word));
  return word;
}

LaneMask still_waiting(const PhaseWait& wait, const Cta& cta) {
  LaneMask phases = 0;
  for_each_bit(wait.lanes, [&](unsigned lane) {
    phases |= static_cast<LaneMask>(mbarrier_word(cta, wait.addresses[lane]) >> kPhaseBit) << lane;
  });
  return wait.lanes & ~(phases ^ wait.parities);
}

bool test_again(const PhaseWait& wait, const Cta& cta, Weft& weft) {
  const LaneMask waiting = still_waiting(wait, cta);
  weft.predicates[(*wait.instruction)[0].index] |= wait.lanes & ~waiting;
  if (cta.observer) {
    for_each_bit(wait.lanes & ~waiting,
                 [&](unsigned lane) { cta.observer->phase_passed(weft.id, wait.addresses[lane]); });
  }
  return waiting == 0;
}

void complete(const AsyncCopy& copy, Cta& cta) {
  if (copy.signal == AsyncCopy::Signal::kNone) {
    return for_each_lane(copy.lanes, [&, shared = cta.shared.data(), bytes = copy.bytes](unsigned lane) {
      copy_element(shared + copy.destination[lane], copy.data[lane].data(), bytes);
    });
  }
  for_each_bit(copy.lanes, [&](unsigned lane) {
    const std::uint32_t address = copy.destination[lane];
    switch (copy.signal) {
      case AsyncCopy::Signal::kNone: break;
      case AsyncCopy::Signal::kArrival: update_mbarrier(cta, address, {.arrivals = 1}, copy.origin); break;
      case AsyncCopy::Signal::kByte:
        update_mbarrier(cta, address, {.completed_bytes = 1}, copy.origin);
        break;
      case AsyncCopy::Signal::kAmpereArrival:
        store(cta, address, after_ampere_arrival(mbarrier_word(cta, address)));
        break;
    }
  });
}

}  // namespace fiber::exec
