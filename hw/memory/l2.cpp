#include "hw/memory/l2.hpp"

#include <algorithm>

namespace fiber::hw {

using sc_core::sc_time;
using sc_core::sc_time_stamp;

L2::L2(const sc_core::sc_module_name& name, const config::Config& config)
    : sc_module(name), params_(config.l2), period_(Clock(config.chip.clock_mhz).start_of(1)) {
  socket.bind(*this);
  SC_METHOD(respond);
  sensitive << response_due_;
  dont_initialize();
}

L2::Timing L2::time(tlm::tlm_generic_payload& payload, const sc_time& arrival) {
  const double bytes = payload.get_data_length();
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  request_link_free_ = std::max(arrival, request_link_free_);
  if (payload.is_write()) request_link_free_ += period_ * (bytes / params_.write_bytes_per_cycle);
  if (payload.get_byte_enable_ptr() != nullptr) request_link_free_ += period_ * params_.byte_mask_cycles;

  const sc_time answered = std::max(request_link_free_ + period_ * params_.latency, response_link_free_);
  response_link_free_ = answered;
  if (payload.is_read()) response_link_free_ += period_ * (bytes / params_.read_bytes_per_cycle);
  return {request_link_free_, answered};
}

void L2::b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
  delay = time(payload, sc_time_stamp() + delay).answered - sc_time_stamp();
}

tlm::tlm_sync_enum L2::nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_time& delay) {
  if (phase == tlm::END_RESP) {
    response_open_ = false;
    response_due_.notify(delay);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  const Timing timing = time(payload, sc_time_stamp() + delay);
  payload.acquire();
  pending_.push({&payload, timing.answered});
  if (pending_.size() == 1) schedule_response();
  phase = tlm::END_REQ;
  delay = timing.accepted - sc_time_stamp();
  return tlm::TLM_UPDATED;
}

void L2::schedule_response() {
  if (pending_.empty()) return;
  response_due_.notify(std::max(pending_.front().due, sc_time_stamp()) - sc_time_stamp());
}

void L2::respond() {
  while (!response_open_ && !pending_.empty() && pending_.front().due <= sc_time_stamp()) {
    tlm::tlm_generic_payload& payload = *pending_.front().payload;
    pending_.pop();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_time delay;
    response_open_ = socket->nb_transport_bw(payload, phase, delay) == tlm::TLM_ACCEPTED;
    payload.release();
  }
  if (!response_open_) schedule_response();
}

}  // namespace fiber::hw
