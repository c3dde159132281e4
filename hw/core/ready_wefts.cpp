#include "hw/core/ready_wefts.hpp"

#include <algorithm>
#include <utility>

#include "hw/probe.hpp"

namespace fiber::hw {
namespace {

/// The scoreboards that keep the instruction from issuing.
unsigned unmet_scoreboards(const WeftContext& context, const isa::Instruction& instruction) {
  unsigned unmet = instruction.control.wait_mask & context.busy_scoreboards;
  if (instruction.op_class == isa::OpClass::kDependence) {
    for_each_bit(context.busy_scoreboards, [&](unsigned i) {
      if (context.scoreboards[i] > instruction.scoreboard_limits[i]) unmet |= 1U << i;
    });
  }
  return unmet;
}

}  // namespace

ReadyWefts::ReadyWefts(unsigned subpartition, const exec::Program& program, std::span<const Route> routes,
                       ConstantUnit& constants, Stats& stats)
    : program_(program), routes_(routes), constants_(constants), stats_(stats) {
  for (unsigned slot = 0; slot < contexts_.size(); ++slot) {
    contexts_[slot].subpartition = subpartition;
    contexts_[slot].slot = slot;
    contexts_[slot].changed_wefts = &changed_;
  }
}

std::optional<ReadyWefts::Obstacle> ReadyWefts::obstacle(WeftContext& context, Cycle now) {
  if (now < context.dispatched && context.stall_ends <= context.dispatched)
    return Obstacle{Stall::kDispatch, context.dispatched};
  if (now < context.stall_ends) return Obstacle{Stall::kWait, context.stall_ends};
  const unsigned pc = context.weft->pc;
  const Route& route = routes_[pc];
  const auto stops = [&](Stall reason) {
    return reason != Stall::kBarrier || !context.barrier_defers || !route.passes_barrier();
  };
  if (context.blocked && stops(*context.blocked)) return Obstacle{*context.blocked};
  if (now < context.held_until && stops(context.held_for))
    return Obstacle{context.held_for, context.held_until};
  if (now < context.branch_resolves) return Obstacle{Stall::kBranchResolving, context.branch_resolves};
  if (now < context.instruction_arrives) return Obstacle{Stall::kNoInstruction, context.instruction_arrives};

  const isa::Instruction& instruction = program_.instructions[pc];
  if (const unsigned unmet = unmet_scoreboards(context, instruction); unmet != 0) {
    bool long_latency = false;
    for_each_bit(unmet, [&](unsigned i) { long_latency |= context.long_latency[i] != 0; });
    return Obstacle{long_latency ? Stall::kLongScoreboard : Stall::kShortScoreboard};
  }
  // Whoever passes a barrier must see the sets that were made before it.
  if (context.unseen_sets != 0 && instruction.op_class == isa::OpClass::kBarrier)
    return Obstacle{Stall::kBusyWait};
  // LDC waits for its line behind a scoreboard; any other instruction needs it to issue.
  if (route.constant != nullptr && instruction.op_class != isa::OpClass::kConstantLoad) {
    if (!context.constant_arrives) {
      const unsigned address =
          ConstantUnit::address_of(*route.constant, context.weft->uniform[route.constant->uniform]);
      context.constant_arrives = constants_.operand_ready(context.subpartition, address, now);
    }
    if (now < *context.constant_arrives)
      return Obstacle{Stall::kConstantMiss, context.constant_arrives.value_or(now)};
  }
  return std::nullopt;
}

void ReadyWefts::look_at(WeftContext& context, Cycle now) {
  counting_ |= std::uint64_t{now < context.stall_ends} << context.slot;
  // Without branches, which a host cannot predict.
  const Cycle cycles = (now - context.stalled_since) & -Cycle{context.stalled_for.has_value()};
  stats_.count(context.stalled_at, context.stalled_for.value_or(Stall::kWait), cycles);
  context.stalled_for.reset();
  context.stalled_since = now;

  const bool live = context.weft != nullptr && context.weft->live;
  // The card holds a warpgroup's instruction before its issue, where we hold the weft after it.
  const bool held_for_group = context.blocked && context.blocked_on.event == exec::Event::kGroupMatrix;
  if (live) context.stalled_at = held_for_group ? context.blocked_on.pc : context.weft->pc;
  if (!live) {
    if (context.open_tickets != 0) context.stalled_for = Stall::kDrain;
  } else if (const std::optional<Obstacle> found = obstacle(context, now)) {
    context.stalled_for = found->reason;
    if (found->until == kNever) return;
    const unsigned entry = std::min(found->until, now + kWheel - 1) % kWheel;
    timers_[entry] |= bit(context.slot);
    timers_set_ |= bit(entry);
  } else {
    const auto resource = static_cast<unsigned>(routes_[context.weft->pc].resource);
    eligible_ |= bit(context.slot);
    needing_[resource] |= bit(context.slot);
    resources_needed_ |= 1U << resource;
  }
}

void ReadyWefts::update(Cycle now) {
  const unsigned entry = now % kWheel;
  timers_set_ &= ~bit(entry);
  const std::uint64_t due = std::exchange(timers_[entry], 0) | std::exchange(changed_, 0);
  for_each_bit(due & ~eligible_, [&](unsigned slot) { look_at(contexts_[slot], now); });
  if (stats_.probe != nullptr) show(due & ~eligible_, std::nullopt);
}

void ReadyWefts::show(std::uint64_t wefts, std::optional<Stall> reason) const {
  for_each_bit(wefts, [&](unsigned slot) {
    stats_.probe->weft_is(contexts_[slot], reason ? reason : contexts_[slot].stalled_for);
  });
}

void ReadyWefts::freeze_stall_counts(Cycle now, unsigned cycles) {
  for_each_bit(counting_, [&](unsigned slot) {
    Cycle& ends = contexts_[slot].stall_ends;
    if (ends > now + 1) {
      ends += cycles;
    } else {
      counting_ &= ~bit(slot);
    }
  });
}

void ReadyWefts::withdraw(const WeftContext& context, Resource resource) {
  const auto index = static_cast<unsigned>(resource);
  eligible_ &= ~bit(context.slot);
  needing_[index] &= ~bit(context.slot);
  if (needing_[index] == 0) resources_needed_ &= ~(1U << index);
  context.mark_changed();
}

Cycle ReadyWefts::next_event(Cycle now) const {
  if ((eligible_ | changed_) != 0) return now + 1;
  if (timers_set_ == 0) return kNever;
  return now + 1 + std::countr_zero(std::rotr(timers_set_, static_cast<int>((now + 1) % kWheel)));
}

}  // namespace fiber::hw
