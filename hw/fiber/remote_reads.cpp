#include "hw/fiber/remote_reads.hpp"

namespace fiber::hw {

// While the requests for a B wait for one of their lines, the others stay idle, or they might wait for ever.
RemoteReads::Lines RemoteReads::share_lines(const PerSubpartition<Staging::Request>& staging,
                                            const TensorBuffers::Requests& tensor) const {
  unsigned asking = 0;
  for (unsigned index = 0; index < kSubpartitions; ++index) asking |= staging[index].valid ? 1U << index : 0;
  Lines lines{.staging = asking & ~kept_.tensor & (kept_.staging | stagings_turn_ | ~tensor.asking)};
  if (!tensor.together || (tensor.asking & lines.staging) == 0) lines.tensor = tensor.asking & ~lines.staging;
  return lines;
}

void RemoteReads::deliver(Result& result) {
  const Crossbar::Out out = (*ports_.crossbar)(entering_);
  entering_ = {};
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    if (!out.delivery[index].valid) continue;
    Service& service = for_tensor_[index].front() != 0 ? result.tensor : result.staging;
    service.delivered.delivery[index] = out.delivery[index];
    for_tensor_[index].pop();
  }
}

unsigned RemoteReads::arbitrate(const PerSubpartition<Staging::Request>& requests, Cycle now) {
  Arbiter::In in;
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    const unsigned first_bank = index * kBanksPerSubpartition;
    in.request[index] = {requests[index].valid, requests[index].address};
    if (unlimited_ports_) continue;
    in.bank_busy |= (*ports_.banks[index])({now, reserve_ >> first_bank}).busy << first_bank;
  }
  const Arbiter::Out out = (*ports_.arbiter)(in);
  reserve_ = out.reserve;

  for (unsigned index = 0; index < kSubpartitions; ++index) {
    if (requests[index].valid && !has_bit(out.grant, index)) ++stats_.port_conflicts;
    const Arbiter::Read& read = out.read[index];
    if (!read.valid) continue;
    entering_.data[index] = &machine_.vector_register(read.address);
    for_each_bit(unsigned{read.receivers}, [&](unsigned receiver) {
      entering_.route[receiver] = {true, static_cast<std::uint8_t>(index), requests[receiver].entry};
    });
    stats_.remote_reads += count_bits(read.receivers);
    stats_.merged_reads += count_bits(read.receivers) - 1;
  }
  return out.grant;
}

RemoteReads::Result RemoteReads::step(const PerSubpartition<Staging::Request>& staging,
                                      const TensorBuffers::Requests& tensor, Cycle now) {
  Result result;
  deliver(result);

  const Lines lines = share_lines(staging, tensor);
  PerSubpartition<Staging::Request> requests{};
  for_each_bit(lines.staging, [&](unsigned index) { requests[index] = staging[index]; });
  for_each_bit(lines.tensor, [&](unsigned index) {
    requests[index] = {true, tensor.address[index], tensor.entry};
  });
  const unsigned granted = arbitrate(requests, now);

  result.staging.granted = lines.staging & granted;
  result.tensor.granted = lines.tensor & granted;
  kept_ = {lines.staging & ~granted, lines.tensor & ~granted};
  stagings_turn_ = (stagings_turn_ & ~granted) | result.tensor.granted;
  for_each_bit(granted, [&](unsigned index) { for_tensor_[index].push(lines.tensor >> index & 1U); });
  return result;
}

}  // namespace fiber::hw
