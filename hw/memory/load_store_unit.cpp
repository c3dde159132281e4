#include "hw/memory/load_store_unit.hpp"

#include <algorithm>

namespace fiber::hw {
namespace {

bool stores(const MemoryOperation& operation) {
  return operation.op_class == isa::OpClass::kStore || operation.op_class == isa::OpClass::kAtomic;
}

unsigned entries_of(const MemoryOperation& operation) {
  return (stores(operation) || operation.copies) && operation.access.lanes != 0
             ? divide_rounding_up(operation.access.bytes, 4)
             : 1;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const config::Config& config, const PerSubpartition<Client>& clients,
                             PortOf<SharedMemory>& banks, GlobalPath& global, MbarrierUnit& mbarriers,
                             TimedTickets& tickets, Extension& extension, Stats& stats)
    : params_(config.load_store),
      collectives_(config.collectives),
      return_cycles_(config.shared.latency - config::shortest_shared_latency(config) + 1),
      matrix_return_interval_(config.warpgroup.return_interval),
      clients_(clients),
      banks_(banks),
      global_(global),
      mbarriers_(mbarriers),
      tickets_(tickets),
      extension_(extension),
      stats_(stats) {}

bool LoadStoreUnit::banks_accept(const Ticket& result, Cycle now) const {
  return banks_free_at_ <= now + params_.bank_backlog && !results_of(result).backed_up(now);
}

void LoadStoreUnit::use_banks(const SharedMemory::In& request, const Ticket& result,
                              const RegisterFile::Run& destination, unsigned delay, unsigned pc) {
  SharedMemory::Out used = banks_(request);
  banks_free_at_ = used.last_pass + 1;
  stats_.use({Unit::kBanks, 0, used.first_pass, banks_free_at_ - used.first_pass, pc});
  if (used.beside_matrix && destination.width != 0) {
    // B goes to all four subpartitions the same way as loaded data, which gets what is left.
    const unsigned beats = std::min<unsigned>(destination.width, used.passes);
    used.first_pass = std::max(used.first_pass, returns_free_at_);
    returns_free_at_ = used.first_pass + Cycle{beats} * matrix_return_interval_;
    used.last_pass = std::max(used.last_pass, returns_free_at_ - matrix_return_interval_);
    const Cycle buffered = Cycle{params_.shared_entries} * matrix_return_interval_;
    banks_free_at_ = std::max(banks_free_at_ + buffered, returns_free_at_) - buffered;
  }
  used.last_pass = std::max(used.last_pass, used.first_pass);  // for an operation with no pass
  const unsigned cycles = return_cycles_ + delay;
  // A store to shared memory that must repeat its passes spaces them as the return bus does a load's.
  const bool repeats = request.wavefronts != nullptr && request.wavefronts->conflicts != 0;
  results_of(result).push({result, destination, used.first_pass + cycles, used.last_pass + cycles,
                           destination.width != 0 || repeats ? used.passes : 0, pc});
}

void LoadStoreUnit::finish_global(const GlobalPath::Access& access, Cycle now) {
  WeftContext& weft = *access.result.weft;
  if (access.copies) {
    exec::complete(weft.copies.front(), *weft.cta->state);
    weft.copies.pop();
    mbarriers_.wake(*weft.cta, now);
  }
  if (access.fence) {
    weft.unblock(now);
    extension_.resumed(weft);
  }
  use_banks({.now = now, .l1_passes = access.passes}, access.result, access.destination, access.delay,
            access.pc);
}

bool LoadStoreUnit::start_shared(const MemoryOperation& operation, Cycle now) {
  using enum isa::OpClass;
  if (operation.op_class == kMbarrier) {
    if (!mbarriers_.accepts(now)) return false;
    mbarriers_.accept(operation, now);
    return true;
  }
  if (!banks_accept(operation.result, now)) return false;
  const exec::MemoryAccess& access = operation.access;
  const Wavefronts wavefronts =
      count_wavefronts(access, operation.op_class == kLoad ? Pairing::kIfLanesShare : Pairing::kNever);
  // A wide access comes in a group of lanes a cycle, before its first pass.
  const unsigned groups = access.lanes == 0 || access.matrix ? 1 : wavefronts.ideal;
  const unsigned delay =
      groups - 1 + (stores(operation) || operation.op_class == kShuffle ? params_.data_cycles : 0);
  use_banks(
      {now, &wavefronts, operation.op_class == kAtomic, operation.op_class == kStore && access.lanes != 0},
      operation.result, operation.destination, delay, operation.pc);
  stats_.executions[operation.pc].bank_conflicts += wavefronts.conflicts;
  return true;
}

bool LoadStoreUnit::start(const MemoryOperation& operation, Cycle now) {
  if (!operation.global) return start_shared(operation, now);
  if (!global_.accepts(now)) return false;
  global_.accept(operation, now);
  return true;
}

bool LoadStoreUnit::start_collective(const MemoryOperation& operation, Cycle now) {
  if (now < collectives_free_at_) return false;
  collectives_free_at_ = now + Cycle{operation.rounds} * collectives_.interval;
  stats_.use({Unit::kCollectives, 0, now, collectives_free_at_ - now, operation.pc});
  const bool redux = operation.destination.width == 0;  // its result is uniform
  tickets_.close_at(now + (redux ? collectives_.redux_latency : collectives_.match_latency) +
                        Cycle{operation.rounds - 1} * collectives_.round_latency,
                    operation.result);
  return true;
}

bool LoadStoreUnit::try_accept(const MemoryOperation& operation, Cycle now) {
  if (operation.rounds != 0) return start_collective(operation, now);
  Line& line = operation.global ? global_line_ : shared_line_;
  if (line.entries >= params_.shared_entries) return false;
  if (line.waiting.empty() && line.started != now && start(operation, now)) return true;
  line.waiting.push(operation);
  line.entries += entries_of(operation);
  return true;
}

void LoadStoreUnit::advance(Line& line, Cycle now) {
  if (line.waiting.empty() || !start(line.waiting.front(), now)) return;
  line.entries -= entries_of(line.waiting.front());
  line.waiting.pop();
  line.started = now;
}

void LoadStoreUnit::read_l1(Cycle now) {
  for (unsigned turn = 0; turn < kSubpartitions; ++turn) {
    const unsigned client = (next_l1_client_ + turn) % kSubpartitions;
    const GlobalPath::Access* access = global_.head(client, now);
    if (access == nullptr || !banks_accept(access->result, now)) continue;
    finish_global(*access, now);
    global_.pop(client, now);
    next_l1_client_ = client + 1;
    l1_went_last_ = true;
    return;
  }
}

void LoadStoreUnit::step(Cycle now) {
  // Shared memory and L1 take turns at the banks.
  const bool shared_first = !shared_line_.waiting.empty() && l1_went_last_;
  if (shared_first) advance(shared_line_, now);
  if (shared_line_.started == now) l1_went_last_ = false;
  if (!global_.idle()) {
    global_.step(now);
    if (global_.has_data(now)) read_l1(now);
  }
  if (!shared_first) advance(shared_line_, now);
  advance(global_line_, now);

  if (now < accepts_at_) return;
  for (unsigned turn = 0; turn < kSubpartitions; ++turn) {
    const unsigned client = (next_client_ + turn) % kSubpartitions;
    const MemoryOperation* operation = clients_[client].requests->head();
    if (operation == nullptr || !try_accept(*operation, now)) continue;
    stats_.use({Unit::kLoadStore, 0, now, params_.interval, operation->pc});
    clients_[client].requests->pop();
    next_client_ = client + 1;
    accepts_at_ = now + params_.interval;
    return;
  }
}

}  // namespace fiber::hw
