#include "hw/memory/l2.hpp"

#include <algorithm>

#include "hw/bits.hpp"
#include "hw/memory/request_extension.hpp"

namespace fiber::hw {

using sc_core::sc_time;
using sc_core::sc_time_stamp;

L2::L2(const sc_core::sc_module_name& name, const config::Config& config, const GridLoad& load)
    : sc_module(name), timing_(config, load), clock_(config.chip.clock_mhz) {
  socket.bind(*this);
  SC_METHOD(respond);
  sensitive << response_due_;
  dont_initialize();
}

L2Timing::Timing L2::time(tlm::tlm_generic_payload& payload, const sc_time& delay) {
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  const double arrival = (sc_time_stamp() + delay) / clock_.start_of(1);
  const auto* extension = payload.get_extension<RequestExtension>();
  L2Timing::Request request{.write = payload.is_write(), .partial = payload.get_byte_enable_ptr() != nullptr};
  if (extension != nullptr) request.atomic = extension->atomic;

  // The SM asks for one line at a time, but another initiator may not.
  L2Timing::Timing whole{arrival, arrival};
  const std::uint64_t end = payload.get_address() + payload.get_data_length();
  for (std::uint64_t at = payload.get_address(); at < end; at = (request.wanted.line + 1) * kLineBytes) {
    const unsigned offset = at % kLineBytes;
    const auto stop = static_cast<unsigned>(std::min<std::uint64_t>(kLineBytes, offset + (end - at)));
    request.wanted = {at / kLineBytes,
                      static_cast<unsigned>(low_bits(divide_rounding_up(stop, kSectorBytes)) &
                                            ~low_bits(offset / kSectorBytes))};
    if (extension != nullptr) request.wanted.sectors &= ~extension->skipped_sectors;
    const L2Timing::Timing timing = timing_.time(request, arrival);
    whole = {timing.accepted, std::max(whole.answered, timing.answered)};
  }
  return whole;
}

sc_time L2::until(double cycle) const {
  return std::max(clock_.start_of(1) * cycle, sc_time_stamp()) - sc_time_stamp();
}

void L2::b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
  delay = until(time(payload, delay).answered);
}

tlm::tlm_sync_enum L2::nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_time& delay) {
  if (phase == tlm::END_RESP) {
    response_open_ = false;
    response_due_.notify(delay);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  const L2Timing::Timing timing = time(payload, delay);
  payload.acquire();
  if (pending_.empty()) response_due_.notify(sc_core::SC_ZERO_TIME);
  pending_.push({static_cast<Cycle>(std::max(timing.answered, timing.accepted + 1)), &payload});
  phase = tlm::END_REQ;
  delay = until(timing.accepted);
  return tlm::TLM_UPDATED;
}

void L2::respond() {
  for (; !response_open_ && !pending_.empty(); pending_.pop()) {
    const auto [due, payload] = pending_.front();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_time delay = std::max(clock_.start_of(due), sc_time_stamp()) - sc_time_stamp();
    response_open_ = socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED;
    payload->release();
  }
}

}  // namespace fiber::hw
