#include "models/exec/synchronisation.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/exec/observer.hpp"

namespace fiber::exec {

Rendezvous::Rendezvous(const Program& program) : program_(&program) {}

std::optional<WeftSet> Rendezvous::arrive(const Cta& cta, unsigned weft, unsigned pc,
                                          const BarrierArrival& arrival) {
  Barrier& barrier = barriers_[arrival.id];
  if (barrier.threads != 0 && arrival.threads != 0 && barrier.threads != arrival.threads) {
    throw KernelFault(
        program_->place_of(pc),
        fmt::format("wefts disagree on barrier {}: weft {} counts {} threads, and line {} counts {}",
                    arrival.id, weft, arrival.threads, program_->place_of(barrier.pc).line, barrier.threads));
  }
  ++barrier.arrivals;
  barrier.threads = arrival.threads;
  barrier.pc = pc;
  if (arrival.blocks) barrier.blocked.set(weft);
  return try_complete(cta, arrival.id);
}

WeftSet Rendezvous::on_exit(const Cta& cta) {
  WeftSet freed;
  for (unsigned id = 0; id < kBarriers; ++id) freed |= try_complete(cta, id).value_or(WeftSet{});
  return freed;
}

std::optional<WeftSet> Rendezvous::try_complete(const Cta& cta, unsigned id) {
  Barrier& barrier = barriers_[id];
  const unsigned expected = barrier.threads == 0 ? cta.live_wefts : barrier.threads / kLanes;
  if (barrier.arrivals < expected) return std::nullopt;
  if (cta.observer) cta.observer->barrier_completed(id, barrier.blocked, barrier.threads == 0);
  return std::exchange(barrier, {}).blocked;
}

void Rendezvous::arrive_at_resize(unsigned weft, unsigned pc, unsigned fibers) {
  if (resize_.arrivals == 0) resize_ = {.first_weft = weft, .pc = pc, .fibers = fibers};
  if (pc != resize_.pc || fibers != resize_.fibers) {
    throw KernelFault(
        program_->place_of(pc),
        fmt::format("wefts disagree on SETFIBERNUM\n  weft {} asks for {} fibers here, and weft {} "
                    "for {} at line {}",
                    weft, fibers, resize_.first_weft, resize_.fibers, program_->place_of(resize_.pc).line));
  }
  ++resize_.arrivals;
}

bool Rendezvous::resize_complete(const Cta& cta) const {
  return resize_.arrivals > 0 && resize_.arrivals >= cta.live_wefts;
}

void Rendezvous::finish_resize(Machine& machine, Cta& cta) {
  for (unsigned id = 0; id < kBarriers; ++id) {
    if (barriers_[id].arrivals == 0) continue;
    throw KernelFault(program_->place_of(resize_.pc),
                      fmt::format("weft {} is at SETFIBERNUM while barrier {} is pending at line {}",
                                  resize_.first_weft, id, program_->place_of(barriers_[id].pc).line));
  }
  machine.set_fiber_count(cta, resize_.fibers, resize_.pc + 1);
  resize_ = {};
}

void BusyBitHistory::record(const BusyBits& bits, unsigned weft, unsigned pc, std::optional<Cycle> now) {
  std::uint32_t& full = full_[bits.block];
  std::uint32_t& not_empty = not_empty_[bits.block];
  full = bits.full && !bits.take ? full | bits.mask : full & ~bits.mask;
  not_empty = bits.full || bits.take ? not_empty | bits.mask : not_empty & ~bits.mask;
  registers_.resize(kVectorRegisters);
  for_each_bit(bits.mask, [&](unsigned bit) {
    Register& changed = registers_[bits.block * kRegistersPerBlock + bit];
    changed.last = {weft, pc, now, bits.full, bits.take};
    if (bits.behind_products && changed.queued && changed.queued->weft == weft && changed.queued->pc == pc)
      changed.queued.reset();
    ++(bits.take ? changed.takes : changed.sets)[bits.full ? 1 : 0];
  });
}

void BusyBitHistory::queue(const BusyBits& bits, unsigned weft, unsigned pc) {
  registers_.resize(kVectorRegisters);
  for_each_bit(bits.mask, [&](unsigned bit) {
    registers_[bits.block * kRegistersPerBlock + bit].queued = {weft, pc, std::nullopt, bits.full};
  });
}

std::uint32_t BusyBitHistory::lacking(const BusyBits& bits) const {
  return bits.mask & (bits.full ? ~full_[bits.block] : not_empty_[bits.block]);
}

BusyBitHistory::Register BusyBitHistory::of(unsigned address) const {
  return registers_.empty() ? Register{} : registers_[address];
}

bool Polls::fails(unsigned weft, unsigned pc, const Effects& effects) {
  Blocked wait{.weft = weft, .pc = pc, .event = Event::kPoolShort};
  if (effects.event != Event::kPoolShort) {
    if (effects.phase.instruction == nullptr) rounds_ = 0;
    if (effects.phase.instruction == nullptr || effects.phase.lanes == 0) return false;
    wait.event = Event::kPhaseWait;
    wait.mbarrier = effects.phase.mbarrier;
  }
  if (weft >= last_.size()) last_.resize(weft + 1);
  last_[weft] = wait;
  failed_.set(weft);
  return true;
}

bool Polls::are_in_vain(const Cta& cta, const WeftSet& held) {
  for (const Weft& weft : cta.wefts) {
    if (weft.live && !held[weft.id] && !failed_[weft.id]) return false;
  }
  failed_.reset();
  return ++rounds_ >= kMaxRounds;
}

}  // namespace fiber::exec
