// The example's protocol checker, between two sides that do as a script says: a planted fault for each rule.
#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <functional>

#include "examples/tlm_memory/protocol_checker.hpp"
#include "hw/fresh_context.hpp"

namespace fiber::embed::checker_test {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using tlm::BEGIN_REQ;
using tlm::BEGIN_RESP;
using tlm::END_REQ;
using tlm::END_RESP;
using tlm::TLM_ACCEPTED;
using tlm::TLM_COMPLETED;
using tlm::TLM_UPDATED;

struct Write : tlm::tlm_mm_interface, tlm::tlm_generic_payload {
  Write() {
    set_mm(this);
    acquire();
    set_write();
    set_data_ptr(&data);
    set_data_length(1);
    set_streaming_width(1);
    set_byte_enable_ptr(&enable);
    set_byte_enable_length(1);
  }
  void free(tlm_generic_payload* /*payload*/) override {}
  Write& answered() {
    set_response_status(tlm::TLM_OK_RESPONSE);
    return *this;
  }

  unsigned char data = 0;
  unsigned char enable = TLM_BYTE_ENABLED;
};

struct Reply {
  tlm::tlm_sync_enum status = TLM_ACCEPTED;
  std::optional<tlm::tlm_phase> phase;
  std::optional<double> delay_ns;
  std::function<void()> meanwhile;
};

class Hop : public sc_core::sc_module {
 public:
  Write a;
  Write b;
  tlm_memory::ProtocolChecker checker{"checker"};

  explicit Hop(const sc_core::sc_module_name& name) : sc_module(name) {
    initiator_.register_nb_transport_bw(this, &Hop::answer);
    target_.register_nb_transport_fw(this, &Hop::answer);
    initiator_.bind(checker.from_initiator);
    checker.to_target.bind(target_);
  }

  void forward(Write& write, tlm::tlm_phase phase, const Reply& reply = {}, double delay_ns = 0) {
    sc_time delay(delay_ns, SC_NS);
    reply_ = reply;
    initiator_->nb_transport_fw(write, phase, delay);
  }
  void backward(Write& write, tlm::tlm_phase phase, const Reply& reply = {}) {
    sc_time delay;
    reply_ = reply;
    target_->nb_transport_bw(write, phase, delay);
  }
  void request() { forward(a, BEGIN_REQ); }
  void accept(Write& write, double delay_ns = 0) {
    forward(write, BEGIN_REQ, {TLM_UPDATED, END_REQ, delay_ns});
  }
  void respond(Write& write) { backward(write.answered(), BEGIN_RESP, {TLM_COMPLETED}); }

 private:
  tlm::tlm_sync_enum answer(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& phase, sc_time& delay) {
    const Reply reply = reply_;
    if (reply.meanwhile) reply.meanwhile();
    if (reply.phase) phase = *reply.phase;
    if (reply.delay_ns) delay = sc_time(*reply.delay_ns, SC_NS);
    return reply.status;
  }

  tlm_utils::simple_initiator_socket<Hop> initiator_{"initiator"};
  tlm_utils::simple_target_socket<Hop> target_{"target"};
  Reply reply_;
};

using Script = void (*)(Hop&);

std::vector<std::string> violations_of(Script script) {
  const hw::FreshContext context;
  Hop hop("hop");
  sc_core::sc_start(1, SC_NS);
  script(hop);
  std::vector<std::string> rules;
  for (const auto& [rule, time] : hop.checker.violations()) rules.push_back(rule);
  return rules;
}

DECLARE_EXTENDED_PHASE(kIgnorable);

TEST(ProtocolChecker, PassesEveryLegalEnding) {
  EXPECT_THAT(violations_of([](Hop& hop) {
                hop.request();
                hop.backward(hop.a, kIgnorable);
                hop.backward(hop.a, END_REQ);
                hop.accept(hop.b);
                hop.backward(hop.b.answered(), BEGIN_RESP);
                hop.forward(hop.b, END_RESP, {TLM_COMPLETED});
                hop.backward(hop.a.answered(), BEGIN_RESP, {TLM_UPDATED, END_RESP});
                EXPECT_EQ(hop.checker.completed(), 2);
              }),
              testing::IsEmpty());
}

TEST(ProtocolChecker, FindsEachPlantedFault) {
  // clang-format off
  const std::vector<std::pair<std::string, Script>> faults = {
      {"no data", [](Hop& h) { h.a.set_data_ptr(nullptr); h.request(); }},
      {"no data", [](Hop& h) { h.a.set_data_length(0); h.request(); }},
      {"streaming width", [](Hop& h) { h.a.set_streaming_width(0); h.request(); }},
      {"enables of length 0", [](Hop& h) { h.a.set_byte_enable_length(0); h.request(); }},
      {"not 0 or 0xff", [](Hop& h) { h.a.enable = 1; h.request(); }},
      {"status already", [](Hop& h) { h.a.answered(); h.request(); }},
      {"DMI hint", [](Hop& h) { h.a.set_dmi_allowed(true); h.request(); }},
      {"no memory manager", [](Hop& h) { h.a.set_mm(nullptr); h.request(); }},
      {"no reference", [](Hop& h) { h.request(); h.a.release(); h.respond(h.a); }},
      {"a request begins before", [](Hop& h) { h.request(); h.accept(h.b); }},
      {"a request begins before", [](Hop& h) { h.accept(h.a, 5); h.accept(h.b); }},
      {"used again", [](Hop& h) { h.accept(h.a); h.request(); }},
      {"earlier than", [](Hop& h) { h.accept(h.a, 5); h.respond(h.a); }},
      {"earlier than", [](Hop& h) { h.forward(h.a, BEGIN_REQ, {TLM_UPDATED, END_REQ, 1}, 2); }},
      {"is changed", [](Hop& h) { h.request(); h.a.data = 1; h.respond(h.a); }},
      {"is changed", [](Hop& h) { h.request(); h.a.enable = 0; h.respond(h.a); }},
      {"is changed", [](Hop& h) { h.request(); h.a.set_streaming_width(2); h.respond(h.a); }},
      {"no status", [](Hop& h) { h.request(); h.backward(h.a, BEGIN_RESP); }},
      {"no status", [](Hop& h) { h.forward(h.a, BEGIN_REQ, {TLM_COMPLETED}); }},
      {"a response begins before",
       [](Hop& h) { h.accept(h.a); h.accept(h.b); h.backward(h.a.answered(), BEGIN_RESP); h.respond(h.b); }},
      {"no transaction", [](Hop& h) { h.request(); h.respond(h.a); h.forward(h.a, END_RESP); }},
      {"phase is out of turn", [](Hop& h) { h.accept(h.a); h.forward(h.a, END_RESP); }},
      {"phase is out of turn", [](Hop& h) { h.accept(h.a); h.backward(h.a, END_REQ); }},
      {"phase is out of turn", [](Hop& h) { h.request(); h.forward(h.a, END_REQ); }},
      {"phase is out of turn", [](Hop& h) { h.forward(h.a, BEGIN_REQ, {TLM_UPDATED}); }},
      {"TLM_COMPLETED is out", [](Hop& h) { h.request(); h.backward(h.a, END_REQ, {TLM_COMPLETED}); }},
      {"TLM_ACCEPTED comes", [](Hop& h) { h.forward(h.a, BEGIN_REQ, {.phase = END_REQ}); }},
      {"TLM_ACCEPTED comes", [](Hop& h) { h.forward(h.a, BEGIN_REQ, {.delay_ns = 1}); }},
      {"within another", [](Hop& h) { h.forward(h.a, BEGIN_REQ, {.meanwhile = [&] { h.respond(h.a); }}); }},
      {"never completes", [](Hop& h) { h.accept(h.a); }},
  };
  // clang-format on
  for (const auto& [rule, script] : faults)
    EXPECT_THAT(violations_of(script), testing::Contains(testing::HasSubstr(rule)));
}

}  // namespace
}  // namespace fiber::embed::checker_test
