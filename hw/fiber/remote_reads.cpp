#include "hw/fiber/remote_reads.hpp"

#include "hw/probe.hpp"

namespace fiber::hw {

Crossbar::Out RemoteReads::carry(const Router::Out& state) {
  Crossbar::In in{.route = state.route};
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    const Router::BankRead& read = state.bank_read[index];
    if (read.valid) in.data[index] = &machine_.vector_register(read.address);
  }
  return (*ports_.crossbar)(in);
}

Arbiter::Out RemoteReads::arbitrate(const Router::Out& state, Cycle now) {
  Arbiter::In in{.request = state.request};
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    if (now < received_at_[index]) in.request[index].valid = false;
    const unsigned first_bank = index * kBanksPerSubpartition;
    if (now < sent_at_[index]) {
      in.bank_busy |= low_bits(kBanksPerSubpartition) << first_bank;
    } else if (!unlimited_ports_) {
      in.bank_busy |= (*ports_.banks[index])({now, unsigned{state.reserve} >> first_bank}).busy << first_bank;
    }
  }
  const Arbiter::Out out = (*ports_.arbiter)(in);
  if (stats_.probe != nullptr) stats_.probe->arbitrated(in, out);

  for (unsigned index = 0; index < kSubpartitions; ++index) {
    if (in.request[index].valid && !has_bit(out.grant, index)) ++stats_.port_conflicts;
    if (has_bit(out.grant, index)) {
      received_at_[index] = now + beats_;
      stats_.use({Unit::kCrossbar, index, now, beats_});
    }
    const Arbiter::Read& read = out.read[index];
    if (!read.valid) continue;
    sent_at_[index] = now + beats_;
    stats_.remote_reads += count_bits(read.receivers);
    stats_.merged_reads += count_bits(read.receivers) - 1;
  }
  return out;
}

RemoteReads::Result RemoteReads::step(const PerSubpartition<Staging::Request>& staging,
                                      const TensorBuffers::Requests& tensor, Cycle now) {
  const Router::Out state = (*ports_.router_state)({});
  const Crossbar::Out carried = carry(state);
  Router::In in{.staging = staging, .arbiter = arbitrate(state, now)};
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    in.tensor[index] = {has_bit(tensor.asking, index), tensor.address[index], tensor.entry};
    if (carried.delivery[index].valid) in.delivery_valid |= 1U << index;
  }
  const Router::Out out = (*ports_.router)(in);

  Result result{.staging = {out.staging_taken, carried},
                .tensor = {out.tensor_taken ? tensor.asking : 0, carried}};
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    result.staging.delivered.delivery[index].valid = has_bit(out.to_staging, index);
    result.tensor.delivered.delivery[index].valid = has_bit(out.to_tensor, index);
  }
  return result;
}

}  // namespace fiber::hw
