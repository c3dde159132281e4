#include "hw/memory/tma.hpp"

#include <algorithm>

#include "models/exec/bulk_copy.hpp"

namespace fiber::hw {
namespace {

using Kind = exec::BulkCopy::Kind;

bool writes(const exec::BulkCopy& copy) { return copy.kind == Kind::kStore || copy.kind == Kind::kReduce; }

/// The whole sectors that hold `bytes` from `address`, all in one line.
MemoryRequest request_for(std::uint64_t address, unsigned bytes, bool write) {
  const unsigned lead = address % kSectorBytes;
  MemoryRequest request{.address = address - lead,
                        .bytes = divide_rounding_up(lead + bytes, kSectorBytes) * kSectorBytes,
                        .write = write};
  if (write && request.bytes != bytes)
    request.byte_mask = ~LineBytes{} >> (kLineBytes - bytes) << address % kLineBytes;
  return request;
}

}  // namespace

void Tma::issue(WeftContext& context, unsigned pc, const exec::Effects& effects, Cycle now) {
  if (effects.guarded_off) return;
  const isa::Control& control = machine_.grid().program.instructions[pc].control;
  Command& command = commands_.extend();
  command.copy = effects.event == exec::Event::kBulkCopy ? std::optional(effects.bulk) : std::nullopt;
  command.operands_read = {
      .weft = &context, .scoreboard = control.read_scoreboard, .long_latency = !command.copy};
  command.done = {.weft = &context, .scoreboard = control.write_scoreboard, .long_latency = true};
  command.operands_read.open();
  command.done.open();
  command.issued = now;
  command.pc = pc;
  command.holds_weft = commands_.size() > 2 * std::size_t{params_.queue_entries};
  if (command.holds_weft) context.blocked = Stall::kMioThrottle;
}

void Tma::admit(Cycle now) {
  for (; admitted_ < std::min<std::size_t>(commands_.size(), params_.queue_entries); ++admitted_) {
    const Command& command = commands_[admitted_];
    if (command.holds_weft) {
      command.done.weft->unblock(now);
      extension_.resumed(*command.done.weft);
    }
    if (command.copy)
      tickets_.close_at(std::max(now, command.issued + params_.operand_latency), command.operands_read);
  }
}

void Tma::begin(const Command& command, Cycle now) {
  walking_ = true;
  walk_began_ = now;
  runs_.clear();
  next_run_ = 0;
  if (!command.copy) return;
  const exec::BulkCopy& copy = *command.copy;
  exec::global_runs(copy, runs_);
  // Rows that are out of bounds ask for nothing, but a load still fills them.
  walk_ends_ = now + std::max(params_.interval, writes(copy) ? 0 : copy.bytes / kLineBytes) - 1;
  if (writes(copy)) exec::complete(copy, machine_, *command.done.weft->cta->state);
  if (copy.kind == Kind::kLoad) loads_.push({copy, command.done});
}

void Tma::send(const exec::BulkCopy& copy, Cycle now) {
  if (now < next_request_) return;
  exec::GlobalRun& run = runs_[next_run_];
  const unsigned bytes = std::min<unsigned>(run.bytes, kLineBytes - run.address % kLineBytes);
  MemoryRequest request = request_for(run.address, bytes, writes(copy));
  if (copy.kind == Kind::kLoad) {
    if (loads_paced_to_ >= static_cast<double>(now + 1)) return;
    request.tag = oldest_load_ + loads_.size() - 1;
  }
  // A prefetch brings nothing to the SM.
  if (copy.kind != Kind::kPrefetch) {
    if (!link_.try_send(request, now)) return;
    (request.write ? stats_.sm_to_l2_bytes : stats_.l2_to_sm_bytes) += request.bytes;
  }
  if (request.tag) {
    loads_paced_to_ =
        std::max(loads_paced_to_, static_cast<double>(now)) + request.bytes / params_.load_bytes_per_cycle;
    ++loads_.back().responses_due;
  }
  if (copy.kind == Kind::kReduce) next_request_ = now + request.bytes / kSectorBytes + 1;
  run.address += bytes;
  run.bytes -= bytes;
  if (run.bytes == 0) ++next_run_;
}

void Tma::end(const Command& command, Cycle now) {
  if (!command.copy) tickets_.close_at(now + params_.commit_latency, command.operands_read);
  if (command.copy && command.copy->kind == Kind::kLoad) {
    loads_.back().asked_for = true;
  } else {
    tickets_.close_at(now + params_.commit_latency, command.done);
  }
  stats_.use({Unit::kTma, 0, walk_began_, now + 1 - walk_began_, command.pc});
  commands_.pop();
  --admitted_;
  walking_ = false;
}

void Tma::land(Cycle now) {
  while (const std::optional<std::uint64_t> tag = link_.receive(now))
    --loads_[*tag - oldest_load_].responses_due;
  for (std::size_t i = 0; i < loads_.size() && loads_[i].asked_for && loads_[i].responses_due == 0; ++i)
    loads_[i].lands = std::min(loads_[i].lands, now + params_.landing_latency);
  for (; !loads_.empty() && loads_.front().lands <= now; loads_.pop(), ++oldest_load_) {
    const Load& load = loads_.front();
    const ResidentCta& cta = *load.done.weft->cta;
    exec::complete(load.copy, machine_, *cta.state);
    mbarriers_.wake(cta, now);
    load.done.close();
  }
}

void Tma::step(Cycle now) {
  admit(now);
  if (!commands_.empty() && now >= commands_.front().issued + params_.start_latency) {
    const Command& command = commands_.front();
    if (!walking_) begin(command, now);
    if (next_run_ < runs_.size() && command.copy) send(*command.copy, now);
    if (next_run_ == runs_.size() && now >= walk_ends_) end(command, now);
  }
  if (!loads_.empty()) land(now);
}

Cycle Tma::next_event(Cycle now) const {
  if (!commands_.empty()) return now + 1;
  return loads_.empty() ? kNever : std::max(now + 1, std::min(loads_.front().lands, link_.next_response()));
}

}  // namespace fiber::hw
