// Each folder here with a launch.toml is a case: a kernel, with the outputs and figures that an H100 gave.
#include <gtest/gtest.h>

#include <map>

#include "models/base/files.hpp"
#include "models/launch/launch.hpp"
#include "tb/program/program.hpp"

namespace fiber::test {
namespace {

using nlohmann::json;

constexpr const char* kCases = FIBER_SOURCE_DIR "/tb/silicon/";
/// How far the model may be from the card.
struct Allowance {
  double cycles = 0.10;
  int extra_instructions = 0;
};

/// docs/accuracy.md gives the cause of each.
Allowance allowance_for(const std::string& name) {
  static const std::map<std::string, Allowance> known_errors = {
      {"held_out_nbody", {.cycles = 0.15}},           {"held_out_spmv", {.cycles = 0.19}},
      {"micro_branch_taken", {.cycles = 0.14}},       {"micro_divergence", {.extra_instructions = 1}},
      {"micro_f2i_i2f_throughput", {.cycles = 0.12}}, {"micro_l2_stream_cp_async_deep", {.cycles = 0.14}},
      {"micro_long_loop_32k", {.cycles = 0.11}},      {"micro_long_loop_64k_8warps", {.cycles = 0.87}},
      {"micro_pair_imad_fmul", {.cycles = 0.30}},     {"micro_ports_hmma_ffma", {.cycles = 0.17}},
  };
  const auto found = known_errors.find(name);
  return found == known_errors.end() ? Allowance{} : found->second;
}

std::vector<std::string> cases_with(const std::string& file) {
  std::vector<std::string> names = names_in(kCases);
  std::erase_if(names, [&](const std::string& name) { return !is_file(kCases + name + "/" + file); });
  return names;
}

/// Runs a launch and checks its outputs: bit for bit, where it allows no tolerance.
json checked_run(const std::string& launch_file, const std::string& option) {
  json report = report_of({"run", launch_file, option});
  std::size_t checked = 0;
  for (const launch::Buffer& buffer : launch::read_launch(launch_file).buffers) {
    if (!buffer.expect) continue;
    const json& output = report["outputs"].at(checked++);
    EXPECT_EQ(output["mismatches"], 0) << option << ": " << output.dump();
    EXPECT_TRUE(buffer.expect->rtol > 0 || buffer.expect->atol > 0 || output["bit_exact"])
        << option << ": " << buffer.name;
  }
  return report;
}

class Silicon : public testing::TestWithParam<std::string> {
 protected:
  static std::string file(const std::string& name) { return kCases + GetParam() + "/" + name; }
  static json measured() { return json::parse(read_file(file("measured.json"))); }
  static int instructions() {
    return measured()["warp_instructions"].get<int>() + allowance_for(GetParam()).extra_instructions;
  }
};

using H100 = Silicon;
using A100 = Silicon;

TEST_P(H100, FunctionalRunGivesTheOutputsAndInstructionCount) {
  EXPECT_EQ(checked_run(file("launch.toml"), "--functional")["warp_instructions"], instructions());
}

TEST_P(H100, TimedRunMatchesTheCardAndFiberAddsNoCycles) {
  const json baseline = checked_run(file("launch.toml"), "--config=h100");
  EXPECT_EQ(baseline["warp_instructions"], instructions());
  EXPECT_NEAR(baseline["cycles"].get<double>() / measured()["cycles"].get<double>(), 1,
              allowance_for(GetParam()).cycles);
  EXPECT_EQ(checked_run(file("launch.toml"), "--config=h100-fiber")["cycles"], baseline["cycles"]);
}

// No A100 has run these. They are the same source, and must give the H100's outputs.
TEST_P(A100, FunctionalAndTimedRunsGiveTheOutputs) {
  EXPECT_EQ(checked_run(file("launch-sm80.toml"), "--config=a100")["warp_instructions"],
            checked_run(file("launch-sm80.toml"), "--functional")["warp_instructions"]);
}

std::string case_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Silicon, H100, testing::ValuesIn(cases_with("launch.toml")), case_name);
INSTANTIATE_TEST_SUITE_P(Silicon, A100, testing::ValuesIn(cases_with("launch-sm80.toml")), case_name);

}  // namespace
}  // namespace fiber::test
