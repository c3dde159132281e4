#include "hw/tensor/warpgroup_unit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fiber::hw {

WarpgroupUnit::WarpgroupUnit(const config::Config& config, exec::Machine& machine,
                             const Subpartitions& subpartitions, PortOf<SharedMemory>& banks,
                             Extension& extension, Stats& stats)
    : params_(config.warpgroup),
      machine_(machine),
      extension_(extension),
      buffers_(extension.tensor_buffers()),
      array_(config, subpartitions, banks, buffers_, stats) {}

WarpgroupUnit::Group WarpgroupUnit::group_of(const WeftContext& context, unsigned pc) const {
  const unsigned first = context.weft->id / exec::kWeftsPerGroup * exec::kWeftsPerGroup;
  const std::vector<WeftContext*>& contexts = context.cta->contexts;
  if (first + exec::kWeftsPerGroup > contexts.size()) {
    throw KernelFault(machine_.grid().program.place_of(pc),
                      fmt::format("a warpgroup is {} wefts, and that of weft {} has only {}",
                                  exec::kWeftsPerGroup, context.weft->id, contexts.size() - first));
  }
  Group group{};
  std::copy_n(contexts.begin() + first, exec::kWeftsPerGroup, group.begin());
  return group;
}

void WarpgroupUnit::block(WeftContext& context, unsigned pc, Stall reason) {
  context.blocked = reason;
  context.blocked_on = {.weft = context.weft->id, .pc = pc, .event = exec::Event::kGroupMatrix};
}

void WarpgroupUnit::resume(WeftContext& context, Cycle at) {
  context.unblock(at);
  context.blocked_on = {};
  extension_.resumed(context);
}

void WarpgroupUnit::issue(WeftContext& context, unsigned pc, const exec::Effects& effects, Cycle now) {
  if (effects.guarded_off) return;
  const isa::Instruction& instruction = machine_.grid().program.instructions[pc];
  const bool leads = group_of(context, pc).front() == &context;
  Member& weft = member(context);
  if (instruction.op_class == isa::OpClass::kGroupArrive) {
    ++weft.open_arrives;
    if (leads) {
      arrives_.push({register_access(context, isa::kNoScoreboard), queued_});
    } else {
      count_arrival(context, now);
    }
  } else if (instruction.op_class == isa::OpClass::kGroupWait) {
    if (weft.closed_groups <= instruction.group_limit) return;
    weft.awaited_groups = instruction.group_limit;
    block(context, pc, Stall::kBarrier);
  } else {
    weft.products.push({effects.group_matrix, register_access(context, isa::kNoScoreboard)});
    ++context.products_under_way;
    if (instruction.closes_group) ++weft.closed_groups;
    if (const std::optional<Stall> reason = obstacle(context, now)) {
      block(context, pc, *reason);
      held_.push_back(&context);
    } else {
      admit(context, now);
    }
  }
}

void WarpgroupUnit::count_arrival(WeftContext& context, Cycle now) {
  ++member(context).arrivals;
  const Group group = group_of(context, context.weft->pc);
  if (std::ranges::any_of(group, [&](const WeftContext* weft) { return member(*weft).arrivals == 0; }))
    return;
  settles_at_ = now + params_.arrive_latency;
  for (const WeftContext* weft : group) {
    Member& passed = member(*weft);
    --passed.arrivals;
    --passed.open_arrives;
    passed.may_issue_at = settles_at_;
  }
}

std::optional<Stall> WarpgroupUnit::obstacle(const WeftContext& context, Cycle now) {
  const Member& weft = member(context);
  if (weft.open_arrives != 0 || now < weft.may_issue_at) return Stall::kGroupMatrix;
  if (context.weft->id % exec::kWeftsPerGroup == 0)
    return queued_ - started_ < params_.queue_entries ? std::nullopt : std::optional(Stall::kMioThrottle);
  return weft.unmatched < params_.run_ahead ? std::nullopt : std::optional(Stall::kGroupMatrix);
}

void WarpgroupUnit::admit(WeftContext& context, Cycle now) {
  const Group group = group_of(context, context.weft->pc);
  Member& weft = member(context);
  ++weft.unmatched;
  if (group.front() == &context) ++queued_;
  if (std::ranges::any_of(group, [&](const WeftContext* other) { return member(*other).unmatched == 0; }))
    return;
  for (const WeftContext* other : group) --member(*other).unmatched;
  start(group, context, now);
}

void WarpgroupUnit::start(const Group& group, const WeftContext& last, Cycle now) {
  const std::size_t position = member(last).products.size() - 1;
  const exec::GroupMatrix& product = member(last).products[position].operands;
  const Cycle ready_at = now + params_.fetch_latency;
  TensorBuffers::Entries buffered;
  if (buffers_ != nullptr) {
    PerSubpartition<const exec::GroupMatrix*> quarters{};
    for (const WeftContext* other : group) {
      const exec::GroupMatrix& quarter = member(*other).products[position].operands;
      exec::require_same_b(machine_.grid().program, *last.cta->state, last.weft->id, product, other->weft->id,
                           quarter);
      quarters[other->subpartition] = &quarter;
    }
    buffered = buffers_->push(quarters, ready_at);
  }
  const auto pc = static_cast<unsigned>(product.instruction - machine_.grid().program.instructions.data());
  array_.push(*product.instruction, pc, product.accumulates, buffered, ready_at);
  running_.push({group});
}

void WarpgroupUnit::admit_held(Cycle now) {
  std::erase_if(held_, [&](WeftContext* context) {
    if (const std::optional<Stall> reason = obstacle(*context, now)) {
      if (context->blocked != reason) context->mark_changed();
      context->blocked = reason;
      return false;
    }
    admit(*context, now);
    // Its stall count runs from here, as if it had issued only now.
    resume(*context, now + member(*context).products.back().operands.instruction->control.stall);
    context->held_for = Stall::kWait;
    return true;
  });
}

void WarpgroupUnit::complete(const Group& group, Cycle now) {
  for (WeftContext* context : group) {
    Member& weft = member(*context);
    const Product& product = weft.products.front();
    exec::complete(product.operands, machine_, *context->cta->state, *context->weft,
                   buffers_ != nullptr ? buffers_->fetched(context->subpartition) : exec::FetchedOperands{});
    product.done.close();
    --context->products_under_way;
    extension_.product_completed(*context, now);
    if (product.operands.instruction->closes_group) --weft.closed_groups;
    weft.products.pop();
    if (weft.awaited_groups && weft.closed_groups <= *weft.awaited_groups) {
      weft.awaited_groups.reset();
      resume(*context, now + 1);
    }
  }
  if (buffers_ != nullptr) buffers_->pop();
}

void WarpgroupUnit::step(Cycle now) {
  for (; !running_.empty() && running_.front().completes <= now; running_.pop(), --ending_)
    complete(running_.front().group, now);
  if (!held_.empty()) admit_held(now);

  const WarpgroupArray::Progress progress = array_.step(now);
  if (progress.started) ++started_;
  if (progress.ends_at) running_[ending_++].completes = *progress.ends_at + params_.result_latency;
  for (; !arrives_.empty() && arrives_.front().behind <= started_ + params_.arrive_backlog; arrives_.pop()) {
    count_arrival(*arrives_.front().leader.weft, now);
    arrives_.front().leader.close();
  }
  if (progress.started) settles_at_ = std::max(settles_at_, now + 1);
}

Cycle WarpgroupUnit::next_event(Cycle now) const {
  if (!array_.empty() || now < settles_at_) return now + 1;
  return running_.empty() ? kNever : running_.front().completes;
}

}  // namespace fiber::hw
