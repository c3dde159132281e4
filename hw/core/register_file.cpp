#include "hw/core/register_file.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fiber::hw {
namespace {

constexpr unsigned kHorizon = 64;
/// From its first read slot to a vector instruction's write.
constexpr unsigned kWriteStage = 4;
/// From a special function's start to its read, and to the later of the two slots in which it may write.
constexpr unsigned kSpecialReadStage = 4;
constexpr unsigned kSpecialWriteStage = 15;

unsigned registers_in_bank(const RegisterFile::Run& run, unsigned bank) {
  return (run.width + (run.address % kBanksPerSubpartition == bank ? 1 : 0)) / kBanksPerSubpartition;
}

/// The first `count` slots from `start` that `taken` leaves free.
std::uint64_t first_free(std::uint64_t taken, unsigned start, unsigned count) {
  const std::uint64_t all_free = ~taken & ~low_bits(start);
  std::uint64_t rest = all_free;
  for (; count != 0; --count) rest &= rest - 1;
  return all_free & ~rest;
}

}  // namespace

void RegisterFile::advance_to(Cycle now) {
  const Cycle elapsed = now - now_;
  now_ = now;
  const std::uint64_t kept = elapsed < kHorizon ? ~std::uint64_t{0} : 0;
  const auto advance = [=](std::uint64_t& slots) { slots = slots >> elapsed % kHorizon & kept; };
  for (Bank& bank : banks_) {
    advance(bank.reads);
    advance(bank.kept_for_remote);
    advance(bank.writes);
    advance(bank.last_chances);
  }
  advance(matrix_reads_);
  advance(special_reads_);
  advance(matrix_writes_);
}

bool RegisterFile::take_from_cache(unsigned slot, const Run& run, std::uint32_t& held) const {
  const std::uint32_t tag = (slot << 24U) | (unsigned{run.width} << 16U) | run.address;
  const std::uint32_t cacheable = -std::uint32_t{run.cacheable && params_.reuse_cache};
  return (std::exchange(held, tag & cacheable & -std::uint32_t{run.reuse}) & cacheable) == tag;
}

RegisterFile::Reads RegisterFile::reads_needed(const Issue::In& in) {
  ReuseTags& tags = in.schedule == Schedule::kMatrix ? matrix_reuse_ : vector_reuse_;
  Reads reads{};
  for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
    const Run& run = in.sources[position];
    if (run.width == 0) continue;
    for (unsigned bank = 0; bank < kBanksPerSubpartition; ++bank) {
      const unsigned count = registers_in_bank(run, bank);
      if (count == 0) continue;
      const bool hit = take_from_cache(in.slot, run, tags[position][bank]);
      (hit ? stats_.reuse_hits : stats_.register_reads) += count;
      if (!hit) reads[position][bank] = count;
    }
  }
  return reads;
}

/// Books each read in the first slot in which its port and its buffer are free. Returns the delay.
unsigned RegisterFile::collect(const Issue::In& in, const Reads& reads) {
  unsigned delay = 0;
  for (unsigned index = 0; index < kBanksPerSubpartition; ++index) {
    Bank& bank = banks_[index];
    std::uint64_t slots = 0;
    unsigned count = 0;
    for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
      if (reads[position][index] == 0) continue;
      const Cycle from = std::max(bank.buffer_free_at[position], now_) - now_;
      slots |= first_free(bank.reads | slots, static_cast<unsigned>(from), reads[position][index]);
      count += reads[position][index];
    }
    bank.reads |= slots;
    const unsigned window = count == 2 ? params_.pair_window : in.window;
    delay = std::max(delay + window, static_cast<unsigned>(std::bit_width(slots))) - window;
  }
  return delay;
}

bool RegisterFile::may_write(const Issue::In& in, unsigned delay) const {
  const unsigned slot = delay + kWriteStage;
  if (slot >= kHorizon) return true;
  if (in.schedule == Schedule::kWide) {
    return (matrix_reads_ >> (delay + params_.wide_hold)) == 0 &&
           (matrix_writes_ >> slot & low_bits(params_.wide_hold + 1)) == 0;
  }
  if (in.schedule != Schedule::kVector || in.destination.width == 0) return true;
  const Bank& bank = banks_[in.destination.address % kBanksPerSubpartition];
  return !has_bit(matrix_writes_ | (bank.last_chances & bank.writes << 1U), slot);
}

void RegisterFile::book_both_write_ports(unsigned slot, unsigned cycles) {
  const std::uint64_t writes = first_free(0, slot, cycles);
  matrix_writes_ |= writes;
  for (Bank& bank : banks_) bank.writes |= writes;
}

unsigned RegisterFile::book_vector(const Issue::In& in, const Reads& reads) {
  unsigned delay = 0;
  if (in.schedule == Schedule::kWide) {
    while (!may_write(in, delay)) ++delay;
    delay = std::max(delay, collect(in, reads)) + params_.wide_hold;
  } else {
    for (delay = collect(in, reads); !may_write(in, delay);) ++delay;
  }
  for (unsigned index = 0; index < kBanksPerSubpartition; ++index) {
    Bank& bank = banks_[index];
    for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
      if (registers_in_bank(in.sources[position], index) != 0)
        bank.buffer_free_at[position] = now_ + delay + in.window;
    }
    if (in.schedule == Schedule::kVector || in.schedule == Schedule::kWide)
      bank.writes |= first_free(bank.writes, delay + kWriteStage, registers_in_bank(in.destination, index));
  }
  if (in.schedule == Schedule::kLate && in.destination.width != 0)
    book_both_write_ports(delay + kWriteStage + in.write_lag, 1);
  return delay;
}

bool RegisterFile::book_address(const Run& address) {
  if (address.width == 0 || matrix_reads_ >> params_.read_window != 0) return false;
  std::uint64_t& slots = banks_[address.address % kBanksPerSubpartition].reads;
  slots |= first_free(slots, params_.read_window - 1, 1);
  ++stats_.register_reads;
  return true;
}

/// Returns how late its last read is.
unsigned RegisterFile::book_special(const Issue::In& in, const Reads& reads) {
  const unsigned due = in.queued + kSpecialReadStage;
  const unsigned late = std::max<unsigned>(std::bit_width(matrix_reads_), due) - due;
  bool reads_any = false;
  for (unsigned index = 0; index < kBanksPerSubpartition; ++index) {
    const unsigned count = reads[0][index] + reads[1][index] + reads[2][index];
    const std::uint64_t slots = first_free(banks_[index].reads, due + late, count);
    banks_[index].reads |= slots;
    special_reads_ |= slots;
    reads_any |= count != 0;
    banks_[index].last_chances |=
        first_free(0, in.queued + kSpecialWriteStage, registers_in_bank(in.destination, index));
  }
  return reads_any ? late : 0;
}

// A comes first, and B and C at the end of the window. An operand that needs no read leaves its slots free.
unsigned RegisterFile::book_matrix(const Issue::In& in, const Reads& reads) {
  const auto& [a, b, c] = reads;
  PerBank<std::uint64_t> slots{};
  for (unsigned bank = 0; bank < kBanksPerSubpartition; ++bank) {
    const unsigned for_c = std::max(c[bank], 2U);
    const unsigned end = 1 + std::max(in.window, a[bank] + b[bank] + for_c);
    slots[bank] = low_bits(a[bank]) << 1U | low_bits(b[bank]) << (end - for_c - b[bank]) |
                  low_bits(c[bank]) << (end - c[bank]);
  }
  // Between two matrix instructions, a waiting read of the memory pipeline or a special function goes first.
  unsigned delay = in.memory_waits ? std::max<unsigned>(std::bit_width(matrix_reads_), 1) : 0;
  while ((((banks_[0].reads >> delay & slots[0]) | (banks_[1].reads >> delay & slots[1])) |
          (special_reads_ >> delay & bit(1))) != 0)
    ++delay;
  for (unsigned bank = 0; bank < kBanksPerSubpartition; ++bank) banks_[bank].reads |= slots[bank] << delay;
  matrix_reads_ |= (low_bits(std::bit_width(slots[0] | slots[1])) & ~bit(0)) << delay;
  book_both_write_ports(delay + kWriteStage + in.write_lag,
                        divide_rounding_up(in.destination.width, kBanksPerSubpartition));
  return delay;
}

// Eight columns take a step of four cycles, and their registers go through both banks' ports together.
void RegisterFile::book_accumulator(const Issue::In& in) {
  constexpr unsigned kStepCycles = 4;
  constexpr std::uint64_t kEveryStep = 0x1111'1111'1111'1111;
  const auto slots = [&](const Run& run) {
    const unsigned per_step = divide_rounding_up(run.width * kStepCycles, in.window * kBanksPerSubpartition);
    return kEveryStep * low_bits(std::min(per_step, kStepCycles)) & low_bits(in.window);
  };
  const std::uint64_t writes = slots(in.destination) << (kWriteStage + params_.matrix_write_lag);
  matrix_writes_ |= writes;
  for (Bank& bank : banks_) {
    bank.reads |= slots(in.sources[2]) << kStepCycles;
    bank.writes |= writes;
  }
  stats_.register_reads += in.sources[2].width;
}

// What `reads_needed` and `book_vector` do, without their loops: most instructions are of this kind.
unsigned RegisterFile::book_single_registers(const Issue::In& in) {
  PerBank<std::uint64_t> slots{};
  for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
    const Run& run = in.sources[position];
    if (run.width == 0) continue;
    const unsigned index = run.address % kBanksPerSubpartition;
    Bank& bank = banks_[index];
    const bool hit = take_from_cache(in.slot, run, vector_reuse_[position][index]);
    stats_.reuse_hits += hit ? 1 : 0;
    stats_.register_reads += hit ? 0 : 1;
    const auto from = static_cast<unsigned>(std::max(bank.buffer_free_at[position], now_) - now_);
    const std::uint64_t slot = hit ? 0 : first_free(bank.reads, from, 1);
    bank.reads |= slot;
    slots[index] |= slot;
  }
  unsigned delay = 0;
  for (const std::uint64_t taken : slots) {
    const unsigned window = count_bits(taken) == 2 ? params_.pair_window : in.window;
    delay = std::max(delay + window, static_cast<unsigned>(std::bit_width(taken))) - window;
  }
  while (!may_write(in, delay)) ++delay;
  for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
    const Run& run = in.sources[position];
    Cycle& free_at = banks_[run.address % kBanksPerSubpartition].buffer_free_at[position];
    free_at = run.width != 0 ? now_ + delay + in.window : free_at;
  }
  std::uint64_t& writes = banks_[in.destination.address % kBanksPerSubpartition].writes;
  if (in.destination.width != 0) writes |= first_free(writes, delay + kWriteStage, 1);
  return delay;
}

void RegisterFile::issue(const Issue::In& in, Issue::Out& out) {
  advance_to(in.now);
  const auto& [a, b, c] = in.sources;
  if (in.schedule == Schedule::kVector && (a.width | b.width | c.width | in.destination.width) <= 1) {
    out.delay = book_single_registers(in);
    return;
  }
  if (in.schedule == Schedule::kAccumulator) return book_accumulator(in);
  if (in.schedule == Schedule::kAddress) {
    out.read = book_address(in.sources[0]);
    return;
  }
  const Reads reads = reads_needed(in);
  if (in.schedule == Schedule::kSpecial) {
    out.late = book_special(in, reads);
  } else {
    out.delay = in.schedule == Schedule::kMatrix ? book_matrix(in, reads) : book_vector(in, reads);
  }
}

void RegisterFile::spare(const Spare::In& in, Spare::Out& out) {
  advance_to(in.now);
  Bank& bank = banks_[in.address % kBanksPerSubpartition];
  std::uint64_t& slots = in.write ? bank.writes : bank.reads;
  out.granted = !has_bit(in.write ? slots : slots | matrix_reads_, 0);
  if (in.pair) {
    std::uint64_t& other = banks_[(in.address + 1) % kBanksPerSubpartition].writes;
    out.granted &= !has_bit(other, 0);
    if (out.granted) other |= 1U;
  }
  if (out.granted) slots |= 1U;
  if (out.granted && !in.write) ++stats_.register_reads;
}

void RegisterFile::remote(const Remote::In& in, Remote::Out& out) {
  advance_to(in.now);
  out.busy = 0;
  for (unsigned index = 0; index < kBanksPerSubpartition; ++index) {
    Bank& bank = banks_[index];
    if (has_bit(in.reserve, index) && bank.kept_for_remote == 0) {
      bank.kept_for_remote = first_free(bank.reads, 0, 1);
      bank.reads |= bank.kept_for_remote;
    }
    if (has_bit(bank.reads & ~bank.kept_for_remote, 0)) out.busy |= 1U << index;
  }
}

}  // namespace fiber::hw
