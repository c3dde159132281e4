// The compiler and its output on whole bundled listings.
#include <algorithm>

#include "hw/simulate.hpp"
#include "models/launch/inputs.hpp"
#include "models/launch/outputs.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"

namespace fiber::compiler {
namespace listings_test {

using testing::ContainsRegex;
using testing::HasSubstr;

const std::string kBaseline = source_path("workloads/w4a16-a100/launch.toml");
const std::string kWorkload = source_path("workloads/w4a16-a100-fiber/launch.toml");

isa::Listing listing_of(const std::string& launch) {
  return isa::read_listing(launch::read_launch(launch).kernel);
}

struct Outcome {
  hw::Stats stats;
  bool right = false;
};

Outcome outcome_of(const std::string& path, const isa::Listing& listing) {
  const launch::Launch launch = launch::read_launch(path);
  exec::Grid grid = launch::build_grid(launch, listing);
  const hw::Stats stats = hw::simulate(fiber_config(listing.architecture), grid).stats;
  const std::vector<launch::Comparison> outputs = launch::compare_outputs(launch, grid.memory);
  return {stats, !outputs.empty() &&
                     std::ranges::all_of(outputs, [](const auto& one) { return one.mismatches == 0; })};
}

class OrdinaryKernel : public testing::TestWithParam<const char*> {};

// Every pass runs on them, so they try the allocator and the control bits on code that is not ours.
TEST_P(OrdinaryKernel, GivesTheSameOutputsAfterRewriting) {
  const std::string launch = source_path("tb/silicon/") + GetParam() + ".toml";
  EXPECT_TRUE(outcome_of(launch, rewrite(listing_of(launch), {.wefts_per_subpartition = 64}).listing).right);
}

INSTANTIATE_TEST_SUITE_P(Silicon, OrdinaryKernel,
                         testing::Values("attention_fa2/launch", "attention_fa2/launch-sm80",
                                         "gemm_awq/launch", "gemm_mma/launch-sm80", "sgemm/launch",
                                         "softmax/launch", "rope/launch", "attention_fa3/launch",
                                         "held_out_experts_fp8/launch", "triton_gemm_fp8/launch"));

// Between them they have TMA, mbarriers, jump tables, spilled predicates and many forms of wgmma.
INSTANTIATE_TEST_SUITE_P(Unit, OrdinaryKernel,
                         testing::Values("../unit/async/loads/launch", "../unit/async/runs/launch",
                                         "../unit/async/mbarriers/launch", "../unit/async/built_map/launch",
                                         "../unit/exec/packing/launch",
                                         "../unit/matrix/group_layouts/launch"));

/// The bundled FIBER listing, with NOPs in place of one kind of wait or set.
isa::Listing workload_without(const std::vector<std::string>& modifiers) {
  isa::Listing listing = listing_of(kWorkload);
  for (isa::Statement& statement : listing.kernels.front().statements) {
    if (statement.opcode != "DEPBAR" || statement.modifiers != modifiers) continue;
    statement = {.labels = statement.labels, .opcode = "NOP", .control = statement.control};
  }
  return listing;
}

TEST(W4a16, BothAreRightAndFiberUsesItsUnits) {
  EXPECT_TRUE(outcome_of(kBaseline, listing_of(kBaseline)).right);
  const Outcome outcome = outcome_of(kWorkload, listing_of(kWorkload));
  EXPECT_TRUE(outcome.right);
  EXPECT_GT(outcome.stats.remote_reads, 0);
  EXPECT_GT(outcome.stats.busy_waits, 0);
  EXPECT_GT(outcome.stats.setfibernum, 0);
}

TEST(W4a16, TheBaselineNeedsNoFiberUnit) {
  const isa::Listing listing = listing_of(kBaseline);
  EXPECT_FALSE(exec::decode(listing, listing.kernels.front()).uses_fiber);
}

TEST(W4a16, WithoutAWaitItIsWrongOrFaults) {
  for (const char* bit : {"FULL", "EMPTY"}) {
    bool right = false;
    error_of([&] { right = outcome_of(kWorkload, workload_without({"WAIT", bit, "TAKE"})).right; });
    EXPECT_FALSE(right) << bit;
  }
}

TEST(W4a16, WithoutASetItDeadlocks) {
  for (const char* bit : {"FULL", "EMPTY"}) {
    const std::string report = error_of([&] { outcome_of(kWorkload, workload_without({"SET", bit})); });
    EXPECT_THAT(report, HasSubstr("deadlock"));
    EXPECT_THAT(report, ContainsRegex("wefts? [0-9].* registers? [0-9].* (full|empty)"));
  }
}

}  // namespace listings_test
}  // namespace fiber::compiler
