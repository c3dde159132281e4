#include "hw/core/register_file.hpp"

#include <algorithm>

namespace fiber::hw {
namespace {

constexpr unsigned kHorizon = 64;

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
  if (elapsed == 0) return;
  now_ = now;
  for (Bank& bank : banks_) {
    bank = elapsed >= kHorizon
               ? Bank{}
               : Bank{bank.reads >> elapsed, bank.kept_for_remote >> elapsed, bank.writes >> elapsed};
  }
}

RegisterFile::BankCounts RegisterFile::reads_needed(const Issue::In& in) {
  BankCounts needed{};
  for (unsigned position = 0; position < isa::kSourcePositions; ++position) {
    const Run& run = in.sources[position];
    if (run.width == 0) continue;
    const std::uint32_t tag = (in.slot << 24U) | (unsigned{run.width} << 16U) | run.address;
    const bool cacheable = run.cacheable && params_.reuse_cache;
    for (unsigned bank = 0; bank < kBanksPerSubpartition; ++bank) {
      const unsigned count = registers_in_bank(run, bank);
      if (count == 0) continue;
      std::uint32_t& held = reuse_tags_[position][bank];
      if (cacheable && held == tag) {
        stats_.reuse_hits += count;
      } else {
        needed[bank] += count;
      }
      held = cacheable && run.reuse ? tag : 0;
    }
  }
  stats_.register_reads += needed[0] + needed[1];
  return needed;
}

void RegisterFile::issue(const Issue::In& in, Issue::Out& out) {
  advance_to(in.now);
  const BankCounts needed = reads_needed(in);
  const unsigned window = std::max({in.window, needed[0], needed[1]});
  for (out.delay = 0;; ++out.delay) {
    const std::uint64_t even = first_free(banks_[0].reads, out.delay, needed[0]);
    const std::uint64_t odd = first_free(banks_[1].reads, out.delay, needed[1]);
    if (((even | odd) & ~low_bits(out.delay + window)) != 0) continue;
    banks_[0].reads |= even;
    banks_[1].reads |= odd;
    break;
  }
  if (in.destination.width == 0) return;
  // Results queue for the write port and are bypassed meanwhile, so a clash delays only loads.
  for (unsigned bank = 0; bank < kBanksPerSubpartition; ++bank) {
    std::uint64_t& writes = banks_[bank].writes;
    writes |= first_free(writes, out.delay + in.latency, registers_in_bank(in.destination, bank));
  }
}

void RegisterFile::spare(const Spare::In& in, Spare::Out& out) {
  advance_to(in.now);
  Bank& bank = banks_[in.address % kBanksPerSubpartition];
  std::uint64_t& slots = in.write ? bank.writes : bank.reads;
  out.granted = !has_bit(slots, 0);
  slots |= 1U;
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
