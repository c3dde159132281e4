#include "hw/fiber/remote_reads.hpp"

namespace fiber::hw {

RemoteReads::Result RemoteReads::step(const PerSubpartition<Staging::Request>& requests, Cycle now) {
  Result result{.delivered = (*ports_.crossbar)(entering_)};
  entering_ = {};

  Arbiter::In in;
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    const unsigned first_bank = index * kBanksPerSubpartition;
    in.request[index] = {requests[index].valid, requests[index].address};
    if (unlimited_ports_) continue;
    in.bank_busy |= (*ports_.banks[index])({now, reserve_ >> first_bank}).busy << first_bank;
  }
  const Arbiter::Out out = (*ports_.arbiter)(in);
  reserve_ = out.reserve;
  result.granted = out.grant;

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
  return result;
}

}  // namespace fiber::hw
