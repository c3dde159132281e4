#include "tools/profile/watcher.hpp"

#include <algorithm>

#include "hw/core/weft_context.hpp"
#include "tools/profile/profile.hpp"
#include "tools/profile/trace.hpp"

namespace fiber::profile {
namespace {

unsigned seat_number(const hw::WeftContext& context) {
  return context.slot * kSubpartitions + context.subpartition;
}

bool is_scoreboard(hw::Stall reason) {
  return reason == hw::Stall::kShortScoreboard || reason == hw::Stall::kLongScoreboard;
}

/// A weft that an instruction has blocked is at that one, also while its release is on the way.
unsigned instruction_of(const hw::WeftContext& context, std::optional<hw::Stall> reason, const Span& so_far) {
  using enum hw::Stall;
  if (reason != kBarrier && reason != kBusyWait && reason != kSetFiberNum) return context.stalled_at;
  if (context.blocked == reason) return context.blocked_on.pc;
  return so_far.reason == reason ? so_far.pc : context.stalled_at;
}

}  // namespace

void Watcher::run_begins(const hw::Stats& stats) {
  stats_ = &stats;
  now_ = 0;
  occupants_.assign(exec::kMaxWefts, {});
  slots_.clear();
  if (profile_ != nullptr) profile_->restart();
  if (trace_ != nullptr) trace_->restart();
}

void Watcher::cycle_begins(Cycle now) {
  if (profile_ != nullptr) profile_->memory_used(*memory_, now_);
  if (trace_ != nullptr) trace_->count(*stats_, *memory_, now);
  now_ = now;
}

void Watcher::run_ends() {
  cycle_begins(now_ + 1);
  for (Occupant& occupant : occupants_) {
    end_span(occupant);
    if (occupant.present) leave(occupant);
  }
  if (trace_ != nullptr) trace_->run_ends(*stats_, *memory_, now_);
}

Watcher::Occupant& Watcher::occupant_of(const hw::WeftContext& context) {
  return occupants_[seat_number(context)];
}

void Watcher::enter(const hw::WeftContext& context, Occupant& occupant) {
  const hw::WeftContext* first = context.cta->contexts.front();
  auto slot = std::ranges::find(slots_, first, &CtaSlot::first);
  if (slot == slots_.end()) slot = slots_.insert(slot, {first});
  const Seat seat{seat_number(context), context.subpartition, static_cast<unsigned>(slot - slots_.begin()),
                  context.weft->id};
  occupant = {.span = {.seat = seat}, .present = true};
  if (slot->wefts++ != 0) return;
  slot->index = context.cta->state->index;
  slot->since = now_;
  if (profile_ != nullptr) profile_->cta_begins(seat.cta_slot, context.cta->state->fibers);
}

void Watcher::leave(Occupant& occupant) {
  occupant.present = false;
  const unsigned number = occupant.span.seat.cta_slot;
  CtaSlot& slot = slots_[number];
  if (--slot.wefts == 0 && trace_ != nullptr) trace_->cta_ran(number, slot.index, slot.since, now_);
}

void Watcher::end_span(Occupant& occupant) {
  Span& span = occupant.span;
  span.to = now_;
  if (!occupant.present || span.to == span.from) return;
  if (trace_ != nullptr) trace_->spent(span);
  if (profile_ == nullptr) return;
  profile_->spent(span);
  if (is_scoreboard(span.reason)) profile_->awaited(span, occupant.awaited);
}

void Watcher::weft_is(const hw::WeftContext& context, std::optional<hw::Stall> reason) {
  Occupant& occupant = occupant_of(context);
  Span& span = occupant.span;
  const unsigned pc = instruction_of(context, reason, span);
  if (!occupant.present || reason != span.reason || pc != span.pc) {
    end_span(occupant);
    if (occupant.present && !reason) leave(occupant);
    if (!reason) return;
    if (!occupant.present) enter(context, occupant);
    span = {span.seat, *reason, pc, now_};
  }
  if (!is_scoreboard(span.reason)) return;
  // The weft is looked at again as each scoreboard ends, so the last to be seen here has held it longest.
  const isa::Instruction& instruction = program_.instructions[span.pc];
  for_each_bit(context.busy_scoreboards, [&](unsigned i) {
    if (hw::has_bit(instruction.control.wait_mask, i) ||
        context.scoreboards[i] > instruction.scoreboard_limits[i])
      occupant.awaited = occupant.counted[i];
  });
}

void Watcher::issued(const hw::WeftContext& context, unsigned pc, const exec::Effects& effects) {
  Occupant& occupant = occupant_of(context);
  const isa::Control& control = program_.instructions[pc].control;
  for (const std::uint8_t scoreboard : {control.read_scoreboard, control.write_scoreboard}) {
    if (scoreboard != isa::kNoScoreboard) occupant.counted[scoreboard] = pc;
  }
  if (profile_ != nullptr) profile_->issued({occupant.span.seat, pc, *context.weft, effects}, now_);
}

void Watcher::used(const hw::Use& use) {
  if (use.cycles == 0) return;
  if (profile_ != nullptr) profile_->used(use);
  if (trace_ != nullptr) trace_->used(use);
}

void Watcher::arbitrated(const hw::Arbiter::In& in, const hw::Arbiter::Out& out) {
  for (unsigned receiver = 0; receiver < kSubpartitions; ++receiver) {
    if (!in.request[receiver].valid) continue;
    const RemoteRequest request{receiver, in.request[receiver].address, hw::has_bit(out.grant, receiver)};
    if (profile_ != nullptr) profile_->requested(request, now_);
    if (trace_ != nullptr) trace_->requested(request, now_);
  }
}

void Watcher::set_lands(const hw::WeftContext& setter, unsigned /*pc*/, const exec::BusyBits& bits,
                        Cycle issued_at) {
  if (trace_ != nullptr) trace_->set_lands(occupant_of(setter).span.seat, bits, issued_at, now_);
}

void Watcher::wait_passes(const hw::WeftContext& waiter) {
  if (trace_ != nullptr) trace_->wait_passes(occupant_of(waiter).span.seat, waiter.blocked_on.bits, now_);
}

}  // namespace fiber::profile
