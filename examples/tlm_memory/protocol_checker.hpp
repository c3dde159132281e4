#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tlm>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace tlm_memory {

/// Sits on one hop, and holds the non-blocking calls of both sides to the base protocol of TLM-2.0
/// (IEEE 1666). Blocking, debug and DMI calls pass unchecked.
class ProtocolChecker : public sc_core::sc_module,
                        private tlm::tlm_fw_transport_if<>,
                        private tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_target_socket<> from_initiator{"from_initiator"};
  tlm::tlm_initiator_socket<> to_target{"to_target"};

  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    from_initiator.bind(*this);
    to_target.bind(*this);
  }

  [[nodiscard]] std::uint64_t completed() const { return completed_; }

  /// Once the simulation is over: each rule that was broken, and when that first happened.
  [[nodiscard]] std::map<std::string, sc_core::sc_time> violations() const {
    auto all = violations_;
    if (!open_.empty()) all.emplace("a transaction never completes", sc_core::sc_time_stamp());
    return all;
  }

 private:
  using Payload = tlm::tlm_generic_payload;

  /// What nobody may change while a transaction lasts. An interconnect may change its address.
  struct Request {
    explicit Request(const Payload& payload)
        : attributes(payload.get_command(), payload.get_data_ptr(), payload.get_data_length(),
                     payload.get_byte_enable_ptr(), payload.get_byte_enable_length(),
                     payload.get_streaming_width()) {
      if (const unsigned char* data = payload.get_data_ptr(); data != nullptr && payload.is_write())
        written.assign(data, data + payload.get_data_length());
      if (const unsigned char* bytes = payload.get_byte_enable_ptr(); bytes != nullptr)
        enables.assign(bytes, bytes + payload.get_byte_enable_length());
    }
    bool operator==(const Request& other) const {
      return attributes == other.attributes && written == other.written && enables == other.enables;
    }

    std::tuple<tlm::tlm_command, unsigned char*, unsigned, unsigned char*, unsigned, unsigned> attributes;
    std::vector<unsigned char> written;
    std::vector<unsigned char> enables;
  };

  struct Transaction {
    Request request;
    tlm::tlm_phase phase;
    sc_core::sc_time time;  ///< of that phase, with its annotation
  };

  enum class Sender : std::uint8_t { kInitiator, kTarget };

  bool require(bool holds, const char* violation) {
    if (!holds) violations_.emplace(violation, sc_core::sc_time_stamp());
    return holds;
  }

  void begin_request(const Payload& payload, const sc_core::sc_time& time) {
    const Request request(payload);
    require(payload.get_data_ptr() != nullptr && payload.get_data_length() != 0, "a request has no data");
    require(payload.get_streaming_width() != 0, "a request's streaming width is 0");
    require(payload.get_byte_enable_ptr() == nullptr || !request.enables.empty(), "byte enables of length 0");
    for (const unsigned char enable : request.enables)
      require(enable == TLM_BYTE_ENABLED || enable == TLM_BYTE_DISABLED, "a byte enable is not 0 or 0xff");
    require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE, "a request has a status already");
    require(!payload.is_dmi_allowed(), "a request has the DMI hint set");
    require(requesting_ == nullptr && time >= request_ended_, "a request begins before the last one ends");
    require(open_.emplace(&payload, Transaction{request, tlm::BEGIN_REQ, time}).second,
            "a payload is used again before it completes");
    requesting_ = &payload;
  }

  /// A step to a later phase, which ends every phase before it. Completion counts as END_RESP.
  void advance(const Payload& payload, const tlm::tlm_phase& phase, const sc_core::sc_time& time) {
    Transaction& transaction = open_.at(&payload);
    require(time >= transaction.time, "a phase comes earlier than the one before");
    require(Request(payload) == transaction.request, "a request is changed on its way");
    transaction.phase = phase;
    transaction.time = time;
    if (requesting_ == &payload) {
      requesting_ = nullptr;
      request_ended_ = time;
    }
    if (phase == tlm::END_REQ) return;
    require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "a response has no status");
    if (phase == tlm::BEGIN_RESP) {
      require(responding_ == nullptr, "a response begins before the last one ends");
      responding_ = &payload;
      return;
    }
    if (responding_ == &payload) responding_ = nullptr;
    open_.erase(&payload);
    ++completed_;
  }

  /// A phase, whether a call or a return brings it.
  void see(const Payload& payload, const tlm::tlm_phase& phase, Sender sender, const sc_core::sc_time& time) {
    if (phase == tlm::BEGIN_REQ && sender == Sender::kInitiator) return begin_request(payload, time);
    const auto found = open_.find(&payload);
    if (!require(found != open_.end(), "a phase belongs to no transaction")) return;
    const tlm::tlm_phase& last = found->second.phase;
    const bool follows = sender == Sender::kInitiator
                             ? phase == tlm::END_RESP && last == tlm::BEGIN_RESP
                             : (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP) && last < phase;
    if (require(follows, "a phase is out of turn")) advance(payload, phase, time);
  }

  tlm::tlm_sync_enum pass_on(Sender sender, Payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    const tlm::tlm_phase sent = phase;
    const sc_core::sc_time sent_delay = delay;
    const bool ignorable = sent > tlm::END_RESP;
    const bool held = require(payload.has_mm() && payload.get_ref_count() > 0,
                              "a payload has no memory manager, or no reference");
    require(std::count(calls_.begin(), calls_.end(), &payload) == 0, "a call is made from within another");
    if (!ignorable) see(payload, sent, sender, sc_core::sc_time_stamp() + delay);

    // The callee may drop the last reference.
    if (held) payload.acquire();
    calls_.push_back(&payload);
    const bool forward = sender == Sender::kInitiator;
    const tlm::tlm_sync_enum status = forward ? to_target->nb_transport_fw(payload, phase, delay)
                                              : from_initiator->nb_transport_bw(payload, phase, delay);
    calls_.pop_back();

    const sc_core::sc_time time = sc_core::sc_time_stamp() + delay;
    if (status == tlm::TLM_ACCEPTED) {
      require(phase == sent && delay == sent_delay, "TLM_ACCEPTED comes with a new phase or delay");
    } else if (status == tlm::TLM_UPDATED) {
      see(payload, phase, forward ? Sender::kTarget : Sender::kInitiator, time);
    } else if (open_.count(&payload) != 0) {
      require(sent == tlm::BEGIN_REQ || sent == tlm::BEGIN_RESP, "TLM_COMPLETED is out of turn");
      advance(payload, tlm::END_RESP, time);
    }
    if (held) payload.release();
    return status;
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    return pass_on(Sender::kInitiator, payload, phase, delay);
  }
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    return pass_on(Sender::kTarget, payload, phase, delay);
  }
  void b_transport(Payload& payload, sc_core::sc_time& delay) override {
    to_target->b_transport(payload, delay);
  }
  unsigned transport_dbg(Payload& payload) override { return to_target->transport_dbg(payload); }
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    return to_target->get_direct_mem_ptr(payload, dmi);
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    from_initiator->invalidate_direct_mem_ptr(first, last);
  }

  std::unordered_map<const Payload*, Transaction> open_;
  std::vector<const Payload*> calls_;  ///< that have not returned
  const Payload* requesting_ = nullptr;
  const Payload* responding_ = nullptr;
  sc_core::sc_time request_ended_;
  std::uint64_t completed_ = 0;
  std::map<std::string, sc_core::sc_time> violations_;
};

}  // namespace tlm_memory
