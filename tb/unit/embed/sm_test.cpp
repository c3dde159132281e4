// The SM in someone else's platform.
#include <fiber/sm.hpp>

#include "examples/tlm_memory/protocol_checker.hpp"
#include "hw/fresh_context.hpp"
#include "tb/unit/embed/small_launch.hpp"
#include "tb/unit/embed/targets.hpp"

namespace fiber::embed::test {
namespace {

struct CheckedSm {
  CheckedSm(Launch& launch, tlm::tlm_base_target_socket_b<>& target, Share share = {})
      : sm(sc_core::sc_gen_unique_name("sm"), launch, share),
        checker(sc_core::sc_gen_unique_name("checker")) {
    sm.memory.bind(checker.from_initiator);
    checker.to_target.bind(target);
  }

  [[nodiscard]] Result result() const {
    EXPECT_THAT(checker.violations(), testing::IsEmpty());
    EXPECT_GT(checker.completed(), 0);
    return sm.result();
  }

  Sm sm;
  tlm_memory::ProtocolChecker checker;
};

struct Platform {
  Platform(Launch launched, Style style, double latency_ns)
      : launch(std::move(launched)), target("target", storage, style, latency_ns) {}

  Result run() {
    sc_core::sc_start();
    Result result = checked.result();
    EXPECT_EQ(storage.differences_from(launch), 0);
    return result;
  }

  hw::FreshContext context;
  Launch launch;
  tlm_memory::Storage storage{launch};
  Target target;
  CheckedSm checked{launch, target.socket};
};

class EmbeddedSm : public testing::TestWithParam<Style> {};

TEST_P(EmbeddedSm, WaitsForALoadAsLongAsTheTargetSays) {
  const auto cycles = [](double latency_ns) {
    Platform platform(small_launch(1), GetParam(), latency_ns);
    const Result result = platform.run();
    EXPECT_EQ(wrong_outputs(platform.launch), 0);
    return static_cast<double>(result.cycles);
  };
  const double each = GetParam() == Style::kOutOfOrder ? 1.7 : 1;
  EXPECT_NEAR(cycles(3000) - cycles(1000), 2000 * each, 1);
}

TEST_P(EmbeddedSm, KeepsToTheProtocolUnderLoad) {
  // It has TMA's loads and stores, and atomics.
  Platform platform(Launch(FIBER_SOURCE_DIR "/tb/silicon/held_out_triton_linear_gelu"), GetParam(), 10);
  platform.run();
  EXPECT_THAT(platform.launch.mismatches(), testing::ElementsAre(testing::Pair(testing::_, 0)));
  EXPECT_EQ(platform.target.overtakings > 0, GetParam() == Style::kOutOfOrder);
}

TEST_P(EmbeddedSm, FaultsOnAnErrorResponse) {
  // The write's comes long after the kernel's last instruction.
  for (const tlm::tlm_command command : {tlm::TLM_READ_COMMAND, tlm::TLM_WRITE_COMMAND}) {
    Platform platform(small_launch(1), GetParam(), 5000);
    platform.target.refused = command;
    expect_error([&] { platform.run(); }, Error::Kind::kKernelFault,
                 "TLM_ADDRESS_ERROR_RESPONSE for address");
    EXPECT_TRUE(platform.checked.sm.stopped());
  }
}

TEST_P(EmbeddedSm, StopsOnceItsLastWriteIsAnswered) {
  Platform platform(small_launch(1), GetParam(), 5000);
  const Sm& sm = platform.checked.sm;
  sc_time stopped_at;
  sc_core::sc_spawn([&] {
    sc_core::wait(sm.stopped_event());
    stopped_at = sc_core::sc_time_stamp();
  });
  sc_core::sc_start(9900, SC_NS);
  EXPECT_FALSE(sm.stopped());
  expect_error([&] { std::ignore = sm.result(); }, Error::Kind::kKernelFault, "before the kernel");
  platform.run();
  EXPECT_GT(stopped_at, sc_time(10000, SC_NS));
}

INSTANTIATE_TEST_SUITE_P(Targets, EmbeddedSm,
                         testing::Values(Style::kCompletesEarly, Style::kRespondsOnReturnPath,
                                         Style::kSkipsEndRequest, Style::kBlocking, Style::kEndsRequestSlowly,
                                         Style::kEndsRequestOnReturnPath, Style::kFourPhases,
                                         Style::kAnnotatesResponse, Style::kOutOfOrder));

/// The cycles of the first of `sms`, which share 201 CTAs and a bus.
double cycles_on_a_bus(unsigned sms, double interval_ns) {
  const hw::FreshContext context;
  Launch launch = small_launch(201);
  tlm_memory::Storage storage(launch);
  Target target("target", storage, Style::kOutOfOrder, 2000);
  Bus bus("bus", interval_ns);
  bus.to_memory.bind(target.socket);
  std::deque<CheckedSm> checked;
  for (unsigned index = 0; index < sms; ++index)
    checked.emplace_back(launch, bus.from_sms, Share{index, sms});
  sc_core::sc_start();
  std::uint64_t ctas = 0;
  for (const CheckedSm& one : checked) ctas += one.result().ctas;
  EXPECT_EQ(ctas, launch.ctas());
  EXPECT_EQ(wrong_outputs(launch), 0);
  EXPECT_EQ(storage.differences_from(launch), 0);
  return static_cast<double>(checked[0].result().cycles);
}

TEST(EmbeddedSms, ShareAGridAndContendForABus) {
  EXPECT_LT(cycles_on_a_bus(2, 1) / cycles_on_a_bus(1, 1), 0.65);
  EXPECT_GT(cycles_on_a_bus(2, 1000) / cycles_on_a_bus(1, 1000), 0.95);
}

TEST(EmbeddedSms, RefuseWhatTheyCannotRun) {
  const hw::FreshContext context;
  Launch launch = small_launch(2);
  expect_error([&] { Sm("sm", launch, {0, 0}); }, Error::Kind::kBadInput, "no SM number 0 among 0");
  expect_error([&] { Sm("sm", launch, {2, 3}); }, Error::Kind::kBadInput, "leaves none for SM number 2");
}

TEST(EmbeddedSms, NeedAFineTimeResolution) {
  const hw::FreshContext context;
  sc_core::sc_set_time_resolution(1, SC_NS);
  Launch launch = small_launch(1);
  expect_error([&] { Sm("sm", launch); }, Error::Kind::kBadInput, "time resolution");
}

}  // namespace
}  // namespace fiber::embed::test
