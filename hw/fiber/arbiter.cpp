#include "hw/fiber/arbiter.hpp"

namespace fiber::hw {

std::optional<unsigned> ArbiterModel::winner(const Arbiter::In& in, unsigned sender) const {
  std::optional<unsigned> first;
  for (unsigned turn = 0; turn < kSubpartitions; ++turn) {
    const unsigned requester = (pointer_[sender] + turn) % kSubpartitions;
    const Arbiter::Request& request = in.request[requester];
    if (!request.valid || subpartition_of(request.address) != sender) continue;
    if (has_bit(in.bank_busy, sm_bank_of(request.address))) continue;
    if (starved(requester)) return requester;
    if (!first) first = requester;
  }
  return first;
}

void ArbiterModel::step(const Arbiter::In& in, Arbiter::Out& out) {
  out = {};
  for (unsigned sender = 0; sender < kSubpartitions; ++sender) {
    const std::optional<unsigned> first = winner(in, sender);
    if (!first) continue;
    Arbiter::Read& read = out.read[sender];
    read = {.valid = true, .address = in.request[*first].address};
    for (unsigned requester = 0; requester < kSubpartitions; ++requester) {
      const Arbiter::Request& request = in.request[requester];
      if (request.valid && request.address == read.address) read.receivers |= 1U << requester;
    }
    out.grant |= read.receivers;
    pointer_[sender] = (*first + 1) % kSubpartitions;
  }
  for (unsigned requester = 0; requester < kSubpartitions; ++requester) {
    const Arbiter::Request& request = in.request[requester];
    if (!request.valid || has_bit(out.grant, requester)) {
      losses_[requester] = 0;
    } else if (starved(requester)) {
      out.reserve |= 1U << sm_bank_of(request.address);
    } else {
      ++losses_[requester];
    }
  }
}

}  // namespace fiber::hw
