#include "hw/memory/memory_port.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/error.hpp"
#include "models/base/lane_loops.hpp"

namespace fiber::hw {

MemoryPort::MemoryPort(tlm::tlm_initiator_socket<>& socket, exec::GlobalMemory& memory, Clock clock,
                       std::function<void(Cycle)> wake)
    : socket_(socket), memory_(memory), clock_(clock), wake_(std::move(wake)) {
  socket_.bind(*this);
}

void MemoryPort::free(tlm::tlm_generic_payload* payload) {
  payload->reset();
  unused_.push_back(static_cast<Transaction*>(payload));
}

MemoryPort::Transaction& MemoryPort::prepare(const MemoryRequest& request) {
  if (unused_.empty()) {
    unused_.push_back(
        all_.emplace_back(std::make_unique<Transaction>(static_cast<tlm_mm_interface*>(this))).get());
  }
  Transaction& transaction = *unused_.back();
  unused_.pop_back();
  transaction.acquire();
  transaction.tag = request.tag;
  transaction.extension.skipped_sectors = request.skipped_sectors;
  transaction.extension.atomic = request.atomic;
  transaction.set_command(request.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  transaction.set_address(request.address);
  transaction.set_data_ptr(transaction.data.data());
  transaction.set_data_length(request.bytes);
  transaction.set_streaming_width(request.bytes);
  transaction.set_byte_enable_ptr(request.byte_mask ? transaction.byte_enables.data() : nullptr);
  transaction.set_byte_enable_length(request.byte_mask ? request.bytes : 0);
  for (unsigned first = 0; request.byte_mask && first < request.bytes; first += kSectorBytes) {
    const LineBytes sector =
        *request.byte_mask >> (request.address % kLineBytes + first) & LineBytes(kAllLanes);
    const auto written = static_cast<LaneMask>(sector.to_ulong());
    for (unsigned i = 0; i < kSectorBytes; ++i)
      transaction.byte_enables[first + i] = has_lane(written, i) ? TLM_BYTE_ENABLED : TLM_BYTE_DISABLED;
  }
  transaction.set_dmi_allowed(false);
  transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  if (request.write) {
    // The last sector of a buffer may reach past its end.
    const std::span<const std::uint8_t> bytes = memory_.from(request.address);
    transaction.data = {};
    std::copy_n(bytes.begin(), std::min<std::size_t>(bytes.size(), request.bytes), transaction.data.begin());
  }
  return transaction;
}

bool MemoryPort::try_send(const MemoryRequest& request, Cycle now) {
  if (open_request_ != nullptr || now < request_ends_) return false;
  Transaction& transaction = prepare(request);
  open_request_ = &transaction;
  ++unanswered_;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = clock_.start_of(now) - sc_core::sc_time_stamp();
  const tlm::tlm_sync_enum status = socket_->nb_transport_fw(transaction, phase, delay);
  if (status == tlm::TLM_ACCEPTED) return true;
  end_request(delay);
  if (status == tlm::TLM_UPDATED && phase == tlm::END_REQ) return true;

  take_response(transaction, delay);
  if (status == tlm::TLM_UPDATED) {
    phase = tlm::END_RESP;
    socket_->nb_transport_fw(transaction, phase, delay);
  }
  transaction.release();
  return true;
}

tlm::tlm_sync_enum MemoryPort::nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                               sc_core::sc_time& delay) {
  auto& transaction = static_cast<Transaction&>(payload);
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  if (&transaction == open_request_) end_request(delay);
  if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
  take_response(transaction, delay);
  transaction.release();
  return tlm::TLM_COMPLETED;
}

void MemoryPort::end_request(const sc_core::sc_time& delay) {
  open_request_ = nullptr;
  request_ends_ = clock_.first_cycle_from(sc_core::sc_time_stamp() + delay);
}

void MemoryPort::take_response(Transaction& transaction, const sc_core::sc_time& delay) {
  // The SM sees it in the next cycle, whichever of the two processes runs first at this time.
  const Cycle seen = clock_.cycle_at(sc_core::sc_time_stamp() + delay) + 1;
  if (transaction.is_response_error() && failure_.empty()) {
    failure_ = fmt::format("memory answers {} for address {:#x}", transaction.get_response_string(),
                           transaction.get_address());
  }
  --unanswered_;
  last_response_ = std::max(last_response_, seen);
  if (transaction.tag) responses_.emplace(seen, *transaction.tag);
  if (transaction.tag || draining_) wake_(seen);
}

bool MemoryPort::drain(Cycle now) {
  if (!failure_.empty()) throw KernelFault({}, failure_);
  draining_ = true;
  if (now < last_response_) wake_(last_response_);
  return unanswered_ == 0 && now >= last_response_;
}

std::optional<std::uint64_t> MemoryPort::receive(Cycle now) {
  if (!failure_.empty()) throw KernelFault({}, failure_);
  if (next_response() > now) return std::nullopt;
  const std::uint64_t tag = responses_.top().second;
  responses_.pop();
  return tag;
}

}  // namespace fiber::hw
