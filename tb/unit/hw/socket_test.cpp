// The SM in someone else's platform: a memory that takes each of the base protocol's routes in turn.
#include <gtest/gtest.h>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <map>

#include "hw/fresh_context.hpp"
#include "hw/sm.hpp"
#include "tb/unit/hw/timed_run.hpp"

namespace fiber::hw::test {
namespace {

enum class Route : std::uint8_t { kCompletes, kRespondsAtOnce, kAcceptsThenResponds, kFails };

class ForeignMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<ForeignMemory> socket{"socket"};
  std::map<std::uint64_t, unsigned char> written;

  SC_HAS_PROCESS(ForeignMemory);
  ForeignMemory(const sc_core::sc_module_name& name, Route route, const sc_core::sc_time& latency)
      : sc_module(name), route_(route), latency_(latency) {
    socket.register_nb_transport_fw(this, &ForeignMemory::transport);
    SC_METHOD(respond);
    sensitive << due_.get_event();
  }

 private:
  tlm::tlm_sync_enum transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    EXPECT_TRUE(payload.has_mm());
    EXPECT_GE(sc_core::sc_time_stamp(), request_ends_) << "a request before the last one's end";
    request_ends_ = sc_core::sc_time_stamp() + latency_;
    for (unsigned i = 0; payload.is_write() && i < payload.get_data_length(); ++i) {
      const unsigned char* enables = payload.get_byte_enable_ptr();
      if (enables == nullptr || enables[i] == TLM_BYTE_ENABLED)
        written[payload.get_address() + i] = payload.get_data_ptr()[i];
    }
    payload.set_response_status(route_ == Route::kFails ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                        : tlm::TLM_OK_RESPONSE);
    if (route_ == Route::kAcceptsThenResponds) {
      due_.notify(payload, latency_);
      return tlm::TLM_ACCEPTED;
    }
    delay = latency_;
    if (route_ != Route::kRespondsAtOnce) return tlm::TLM_COMPLETED;
    phase = tlm::BEGIN_RESP;
    return tlm::TLM_UPDATED;
  }

  void respond() {
    while (tlm::tlm_generic_payload* payload = due_.get_next_transaction()) {
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_core::sc_time delay;
      EXPECT_EQ(socket->nb_transport_bw(*payload, phase, delay), tlm::TLM_COMPLETED);
    }
  }

  Route route_;
  sc_core::sc_time latency_;
  sc_core::sc_time request_ends_;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> due_{"due"};
};

class ForeignPlatform : public testing::TestWithParam<Route> {};

TEST_P(ForeignPlatform, SetsTheLatencyAndSeesTheWrites) {
  const FreshContext context;
  const Kernel kernel{.code = addresses() + R"(
      LDG.E R0, [R6.64+0x100] ; stall=1
      LDG.E R1, [R6.64+0x200]
      STG.E.U8 [R6.64], R0)",
                      .settings = {"chip.clock_mhz=1000"}};
  const config::Config config = config_of(kernel);
  exec::Grid grid = grid_of(kernel);
  Sm sm("sm", config, grid);
  ForeignMemory memory("memory", GetParam(), sc_core::sc_time(5, sc_core::SC_US));
  sm.memory.bind(memory.socket);
  sc_core::sc_start();

  if (GetParam() == Route::kFails) {
    EXPECT_THROW(static_cast<void>(sm.result()), KernelFault);
    return;
  }
  EXPECT_NEAR(static_cast<double>(sm.result().stats.cycles), 2 * 5000, 400);
  EXPECT_EQ(memory.written.size(), kLanes);
  EXPECT_EQ(memory.written.at(grid.memory.buffers()[0].address + 4), 0x100 / 4 + 1);
}

INSTANTIATE_TEST_SUITE_P(Socket, ForeignPlatform,
                         testing::Values(Route::kCompletes, Route::kRespondsAtOnce,
                                         Route::kAcceptsThenResponds, Route::kFails));

}  // namespace
}  // namespace fiber::hw::test
