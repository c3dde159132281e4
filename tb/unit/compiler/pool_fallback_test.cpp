// Tensors in shared memory: on small listings, and then on the kernels of kernels/shapes.cu, which need nvcc.
#include <fmt/core.h>

#include <cstring>
#include <map>

#include "hw/simulate.hpp"
#include "models/check/checker.hpp"
#include "tb/unit/compiler/marked_code.hpp"
#include "tools/compiler/compile.hpp"
#include "tools/compiler/nvcc.hpp"
#include "tools/compiler/pool_fallback.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::compiler {
namespace pool_fallback_test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr Target kWithCrossbar{.wefts_per_subpartition = 64};
constexpr Target kWithoutCrossbar{.wefts_per_subpartition = 64, .crossbar = false};

const MarkedTensor kX{20};
const MarkedTensor kY{21};

Compilation compiled(const std::string& code, const Target& target) {
  return rewrite({.file = "k.cu", .kernels = {marked_program({kX, kY}, code).text}}, target);
}

TEST(PoolFallback, OnlyATensorThatIsReadRemotelyMovesAndOnlyWithoutACrossbar) {
  const std::string code = kX.write({kWeft}) + kY.write({kWeft}) + kBarrier + kX.read({kNeighbour}) +
                           kBarrier + kY.read({kRowMate});
  EXPECT_EQ(compiled(code, kWithCrossbar).listing.kernels[0].added_shared_bytes, 0);

  const Compilation limited = compiled(code, kWithoutCrossbar);
  EXPECT_EQ(limited.listing.kernels[0].added_shared_bytes, 8 * 512);
  const std::vector<TensorMap>& tensors = limited.maps[0].tensors;
  EXPECT_EQ(tensors[0].registers, 0);
  EXPECT_THAT(tensors[0].why_shared, HasSubstr("weft 0 at line 2 may read it from another subpartition"));
  EXPECT_EQ(tensors[1].registers, 8);
  EXPECT_EQ(tensors[1].shared_bytes, 0);
}

TEST(PoolFallback, ATensorWithNoHomeMovesOnAnySmAndItsMapSaysWhy) {
  const Compilation result =
      compiled(kX.write({kWeft}, 7) + kBarrier + kX.write({kNeighbour}, 9), kWithCrossbar);
  EXPECT_THAT(describe(result.maps[0]),
              AllOf(HasSubstr("shared memory"), ContainsRegex("at line 7 and .* at line 9")));
}

TEST(PoolFallback, AnElementIsStoredAtOnceWithNoCopiesAndItsSetWaitsForThat) {
  const Compilation result =
      compiled(kX.write({kWeft}) + kX.bits({kWeft}) + kBarrier + kX.read({kNeighbour}), kWithoutCrossbar);
  const std::string text = isa::to_text(result.listing);
  EXPECT_THAT(text, ContainsRegex("STS.128 \\[R[0-9]+\\+UR[0-9]+\\], R[0-9]+ ;[^\n]*read="));
  EXPECT_THAT(text, ContainsRegex("DEPBAR.SET.FULL[^\n]*wait="));
  EXPECT_THAT(text, AllOf(Not(HasSubstr("STS [")), Not(ContainsRegex(" MOV R[0-9]+, R"))));
}

TEST(PoolFallback, ALoopComputesNoAddressThatStaysTheSame) {
  const Compilation result =
      compiled(kX.write({kWeft}) + "MOV R3, RZ\nagain:\n" + kBarrier + kX.read({kNeighbour}) +
                   "IADD3 R3, R3, 0x1, RZ\nISETP.LT.AND P0, PT, R3, c[0x0][0x160], PT\n@P0 BRA `(again)\n",
               kWithoutCrossbar);
  const std::string text = isa::to_text(result.listing);
  EXPECT_THAT(text.substr(text.find("again:")),
              AllOf(HasSubstr("LDS.128"), Not(ContainsRegex("S2R|LEA|UIMAD|R2UR"))));
}

TEST(PoolFallback, TensorsShareBytesUnlessTheyAreLiveInOnePhase) {
  const std::string x = kX.write({kWeft}) + kBarrier + kX.read({kNeighbour});
  const std::string y = kY.write({kWeft}) + kBarrier + kY.read({kNeighbour});
  Target small = kWithoutCrossbar;
  small.shared_bytes = 1024 + 4096;
  EXPECT_EQ(compiled(x + kNewPhase + y, small).listing.kernels[0].added_shared_bytes, 4096);
  EXPECT_EQ(compiled(x + y, kWithoutCrossbar).listing.kernels[0].added_shared_bytes, 8192);
  EXPECT_THAT(error_of([&] { compiled(x + y, small); }),
              AllOf(testing::StartsWith("k.cu:21: error: this pool needs 4096 bytes"),
                    HasSubstr("pools at lines 20")));
}

TEST(PoolFallback, TheOrderForWgmmaKeepsAWordsLanesTogether) {
  Tensor tensor{.extents = {3, 2}, .words = 6};
  const std::vector<Sum> subscripts{{.constant = 2}, {.constant = 1}};
  move_to_shared(tensor, "", SharedOrder::kRegisters);
  EXPECT_EQ(shared_offset(tensor, subscripts, 3).constant, 128 * (5 * 6 + 3));
  move_to_shared(tensor, "", SharedOrder::kLanes);
  EXPECT_EQ(shared_offset(tensor, subscripts, 3).constant, 128 * (5 * 6 + 2) + 4);
}

/// The bytes that each kernel takes, in rows of 128.
struct Rows {
  unsigned with_crossbar = 0;
  unsigned without = 0;
};

const std::map<std::string, Rows> kShapes{
    {"one_word", {0, 12}},
    {"three_words", {0, 45}},
    {"six_words", {0, 126}},
    {"eight_words", {0, 192}},
    {"local_and_remote", {0, 16}},
    {"every_subscript_at_run_time", {0, 60}},
    {"writer_last", {0, 30}},
    {"either_branch", {0, 32}},
    {"some_lanes", {0, 16}},
    {"subscript_from_data", {16, 24}},
    {"updated_by_another_phase", {12, 12}},
    {"one_after_another", {0, 36}},
    {"beside_the_kernels_own", {0, 16}},
    {"halo", {0, 72}},
    {"large_scatter", {640, 640}},
};

/// Whether there were right reads, and wrong ones.
std::array<std::uint32_t, 2> tally_of(const isa::Listing& listing, const config::Config& machine) {
  std::array<std::uint32_t, 2> tally{};
  exec::Grid grid{
      .program = exec::decode(listing, listing.kernels[0]), .block = {32}, .dynamic_shared_bytes = 512};
  const std::array<std::uint64_t, 2> arguments{
      grid.memory.map("tally", std::vector<std::uint8_t>(sizeof tally)), 5};
  grid.parameters.resize(sizeof(std::uint64_t) + sizeof(std::uint32_t));
  std::memcpy(grid.parameters.data(), arguments.data(), grid.parameters.size());
  check::Checker checker(grid.program);
  const hw::SimulationResult result =
      hw::simulate(machine, grid, {.max_cycles = 1'000'000, .observers = &checker});
  // An answer from L2 that meets a store counts as a conflict too. A bad layout would give half or more.
  EXPECT_LE(50 * result.stats.smem_bank_conflicts, result.stats.smem_wavefronts);
  std::memcpy(tally.data(), grid.memory.find(arguments[0], sizeof tally), sizeof tally);
  return tally;
}

void expect_right_reads(const isa::Listing& marked, bool crossbar) {
  const std::string& name = marked.kernels[0].name;
  SCOPED_TRACE(name + (crossbar ? "" : ", with limited sharing"));
  config::Config machine = fiber_config(marked.architecture);
  machine.fiber.crossbar = crossbar;
  const std::string error = error_of([&] {
    const isa::Listing listing = rewrite(marked, target_of(machine)).listing;
    const Rows& rows = kShapes.at(name);
    EXPECT_EQ(listing.kernels[0].added_shared_bytes, 128 * (crossbar ? rows.with_crossbar : rows.without));
    EXPECT_THAT(tally_of(listing, machine), testing::ElementsAre(1, 0));
  });
  EXPECT_EQ(error, "");
}

class PoolShapes : public testing::TestWithParam<isa::Architecture> {};

TEST_P(PoolShapes, ReadWhatWasWrittenWithEitherKindOfSharing) {
  if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm"))
    GTEST_SKIP() << "needs nvcc and nvdisasm";
  const isa::Listing all =
      run_nvcc(source_path("tb/unit/compiler/kernels/shapes.cu"), GetParam(), {}).listing;
  EXPECT_EQ(all.kernels.size(), kShapes.size());
  for (const isa::KernelText& kernel : all.kernels) {
    for (const bool crossbar : {true, false})
      expect_right_reads({all.file, all.architecture, {kernel}}, crossbar);
  }
}

INSTANTIATE_TEST_SUITE_P(Both, PoolShapes,
                         testing::Values(isa::Architecture::kSm80, isa::Architecture::kSm90a));

}  // namespace pool_fallback_test
}  // namespace fiber::compiler
