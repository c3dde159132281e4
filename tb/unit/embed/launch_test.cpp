#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include <cfenv>

#include "tb/program/program.hpp"
#include "tb/unit/embed/small_launch.hpp"

namespace fiber::embed::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(EmbeddedLaunch, CountsWhatTheProgramReports) {
  for (const char* name : {"w4a16-a100-fiber", "projection_decode-h100-fiber"}) {
    Launch launch(name, {.overrides = {"l2.latency=400"}});
    const Result result = launch.run();
    const nlohmann::json report = fiber::test::report_of({"run", name, "--set", "l2.latency=400"});
    EXPECT_EQ(result.cycles, report["cycles"]);
    EXPECT_GT(result.counters.at("fiber.remote_reads") + result.counters.at("stalls.selected"), 0);
    for (auto [key, value] : result.counters) {
      std::string pointer = "/" + key;
      std::ranges::replace(pointer, '.', '/');
      EXPECT_EQ(value, report.at(nlohmann::json::json_pointer(pointer))) << key;
    }
    EXPECT_THAT(launch.mismatches(), ElementsAre(Pair(testing::_, 0)));
  }
}

TEST(EmbeddedLaunch, RunsOnItsBuffersAsTheyAre) {
  Launch launch = small_launch(300, {.config = "h100-fiber"});
  EXPECT_EQ(launch.config_name(), "h100-fiber");
  EXPECT_EQ(launch.clock_mhz(), 1000);
  EXPECT_EQ(launch.buffer("y").dtype, "u32");
  EXPECT_THAT(launch.buffer("y").shape, ElementsAre(300, 32));
  launch.buffer("x").data[4] = 41;
  EXPECT_EQ(launch.run().ctas, 3);
  EXPECT_EQ(launch.buffer("y").data[4], 42);
  EXPECT_EQ(wrong_outputs(launch), 0);
  launch.buffer("x").data[4] = 6;
  launch.run_functional();
  EXPECT_EQ(launch.buffer("y").data[4], 7);
}

TEST(EmbeddedLaunch, CountsMismatches) {
  EXPECT_THAT(Launch("w4a16-a100").mismatches(), ElementsAre(Pair("y", testing::Gt(16000))));
}

TEST(EmbeddedLaunch, ExpectsWhatAnotherLaunchLeaves) {
  const toolchain::TemporaryFolder folder;
  write_small_launch(folder, 1);
  write_file(folder.path("twin.toml"), "base = 'launch.toml'\nbuffers.y.expect = { launch = 'launch.toml' }");
  Launch launch(folder.path("twin.toml"));
  EXPECT_GT(launch.mismatches().at("y"), 0);
  launch.run_functional();
  EXPECT_EQ(launch.mismatches().at("y"), 0);
}

TEST(EmbeddedLaunch, RefusesAHostModeThatWouldChangeItsOutputs) {
  Launch launch = small_launch(1);
  const auto expect_refusal_until_reset = [&] {
    expect_error([&] { launch.run_functional(); }, Error::Kind::kBadInput, "FE_DFL_ENV");
    std::fesetenv(FE_DFL_ENV);
    EXPECT_NO_THROW(launch.run_functional());
  };
  std::fesetround(FE_UPWARD);
  expect_refusal_until_reset();
#ifdef __SSE__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  expect_refusal_until_reset();
#endif
}

TEST(EmbeddedLaunch, NamesTheCauseOfAFailure) {
  using enum Error::Kind;
  expect_error([] { Launch("w4a16-a10"); }, kBadInput, "w4a16-a100");
  expect_error([] { Launch("w4a16-a100", {}, "/nowhere"); }, kBadInput, "/nowhere: error: fiber's configs");
  expect_error([] { Launch(FIBER_SOURCE_DIR "/examples/pipeline"); }, kBadInput, "`fiber compile`");
  expect_error([] { small_launch(1, {.config = "a100"}); }, kBadInput, "the kernel is for sm_90a");
  expect_error([] { small_launch(1, {.overrides = {"l2.latencey=1"}}); }, kBadInput, "l2.latency");
  expect_error([] { small_launch(1, {.kernel = "other.fasm"}); }, kBadInput, "other.fasm");
  expect_error([] { std::ignore = small_launch(1).buffer("z"); }, kBadInput, "there is no buffer");
  expect_error([] { small_launch(1, {.max_cycles = 5}).run(); }, kKernelFault, "after 5 cycles");
  expect_error([] { small_launch(1, {.max_cycles = 5}).run_functional(); }, kKernelFault, "5");
}

}  // namespace
}  // namespace fiber::embed::test
