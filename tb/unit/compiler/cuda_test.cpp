// From CUDA source to outputs. These need nvcc and nvdisasm.
#include <bit>
#include <cstring>
#include <numeric>
#include <random>

#include "hw/simulate.hpp"
#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "models/exec/functional.hpp"
#include "models/launch/inputs.hpp"
#include "models/launch/outputs.hpp"
#include "tb/program/program.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"
#include "tools/compiler/nvcc.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::compiler {
namespace cuda_test {

using testing::HasSubstr;
using testing::StartsWith;
using Words = std::vector<std::uint32_t>;

constexpr unsigned kWords = 8192;
constexpr unsigned kRounds = 23;

void expect_pipeline(const Words& in, Words& out) {
  for (unsigned i = 0; i < 32 * kRounds; ++i) {
    const std::uint32_t* v = &in[4 * std::size_t{i}];
    out[i] = v[0] * v[1] + (v[1] + i / 32) + (v[2] ^ v[3]) + v[3];
  }
}

void expect_phases(const Words& in, Words& out) {
  for (unsigned i = 0; i < 32 * kRounds; ++i)
    out[i % 32] += (in[3 * i % 64] + 64) * in[3 * std::size_t{i}] + 4096;
}

void expect_all_wefts(const Words& in, Words& out) {
  for (unsigned i = 0; i < kWords; ++i) out[i] = in[i] + kRounds * (i / 32);
}

void expect_broadcast(const Words& in, Words& out) {
  for (unsigned fiber = 0; fiber < 7 * 32; ++fiber) {
    out[fiber] = fiber / 32;
    for (unsigned i = 0; i < kRounds; ++i) {
      const std::uint32_t value = in[32 * i + fiber % 32];
      unsigned steps = 0;
      for (unsigned n = value % 50 + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
      const float ratio =
          value % 3 == 0 ? 0.5F : std::bit_cast<float>(value >> 2) / static_cast<float>(steps + 1);
      out[fiber] = out[fiber] * 31 + steps + std::bit_cast<std::uint32_t>(ratio);
    }
  }
}

void expect_rotate(const Words& in, Words& out) {
  for (unsigned fiber = 0; fiber < 64; ++fiber) {
    const std::uint32_t pick = in[fiber - fiber % 32];
    const unsigned writer = 32 * (pick / 4 % 2 * 4 + (pick + 1) % 4) + fiber % 32;
    out[fiber] = in[writer] + kRounds - writer;
  }
}

void expect_drift(const Words& in, Words& out) {
  for (unsigned fiber = 0; fiber < 128; ++fiber) {
    std::uint32_t& hash = out[fiber];
    for (unsigned i = 0; i < kRounds; ++i) {
      const std::uint32_t v = in[fiber + i];
      for (unsigned n = 0; n < (v % 2 != 0 ? v % 7 : v % 5); ++n) {
        hash = v % 2 != 0 ? hash * 3 + in[fiber + 128 * (i % 4)] + in[hash % 64]
                          : hash * 5 + in[(fiber + 32) % 128 + 128 * ((i + 1) % 4)] + in[hash % 32];
      }
    }
  }
}

void expect_locked(const Words& in, Words& out) {
  std::fill_n(out.begin(), 64, std::accumulate(in.begin(), in.begin() + 64, 0U));
}

void expect_quotient(const Words&, Words& out) {
  for (unsigned fiber = 0; fiber < 96; ++fiber) out[fiber] = 1000 / kRounds * (fiber < 64 ? 2 : 1);
}

const std::map<std::string, void (*)(const Words&, Words&)> kExpectations{
    {"pipeline", expect_pipeline},   {"phases", expect_phases},    {"all_wefts", expect_all_wefts},
    {"broadcast", expect_broadcast}, {"rotate", expect_rotate},    {"locked", expect_locked},
    {"drift", expect_drift},         {"quotient", expect_quotient}};

Words output_of(const exec::Program& program, const Words& in, bool timed) {
  exec::Grid grid{.program = program, .block = {64}};
  std::vector<std::uint8_t> bytes(4 * in.size());
  const std::uint64_t out_address = grid.memory.map("out", bytes);
  std::memcpy(bytes.data(), in.data(), bytes.size());
  const std::array<std::uint64_t, 3> arguments{grid.memory.map("in", bytes), out_address, kRounds};
  grid.parameters.resize(2 * sizeof(std::uint64_t) + sizeof kRounds);
  std::memcpy(grid.parameters.data(), arguments.data(), grid.parameters.size());
  if (timed) {
    hw::simulate(fiber_config(program.architecture), grid);
  } else {
    exec::run_functional(grid);
  }
  Words out(in.size());
  std::memcpy(out.data(), grid.memory.find(out_address, bytes.size()), bytes.size());
  return out;
}

class WithNvcc : public testing::Test {
 protected:
  void SetUp() override {
    if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm")) {
      GTEST_SKIP() << "needs nvcc and nvdisasm";
    }
  }
};

class EachArchitecture : public WithNvcc, public testing::WithParamInterface<isa::Architecture> {};

TEST_P(EachArchitecture, SmallKernelsGiveTheHostsResults) {
  Words in(kWords);
  std::ranges::generate(in, std::mt19937(1));
  const isa::Listing listing =
      compile(source_path("tb/unit/compiler/kernels/working.cu"), {GetParam(), 64}).listing;
  ASSERT_EQ(listing.kernels.size(), kExpectations.size());
  for (const isa::KernelText& kernel : listing.kernels) {
    Words expected(kWords);
    kExpectations.at(kernel.name)(in, expected);
    for (const bool timed : {false, true}) {
      EXPECT_TRUE(output_of(exec::decode(listing, kernel), in, timed) == expected)
          << kernel.name << ", timed: " << timed;
    }
  }
}

TEST_P(EachArchitecture, LanesFromBothSidesOfABranchMeetAsInPtxassCode) {
  Words in(kWords);
  std::ranges::generate(in, std::mt19937(1));
  const std::string path = source_path("tb/unit/compiler/kernels/meetings.cu");
  // For sm_90, ptxas gives the regions of `barrier` different destinations, which the model does not follow.
  const isa::Listing plain = run_nvcc(path, isa::Architecture::kSm80, {}).listing;
  for (const isa::Listing& ours :
       {compile(path, {GetParam(), 64}).listing, compile(path, {GetParam(), 64}, {"PHASES"}).listing}) {
    for (std::size_t i = 0; i < plain.kernels.size(); ++i) {
      const Words expected = output_of(exec::decode(plain, plain.kernels[i]), in, false);
      for (const bool timed : {false, true}) {
        EXPECT_TRUE(output_of(exec::decode(ours, ours.kernels.at(i)), in, timed) == expected)
            << plain.kernels[i].name << ", timed: " << timed;
      }
    }
  }
}

TEST_P(EachArchitecture, TheWorkloadsSourceGivesItsExpectedOutput) {
  const std::string folder = source_path("workloads/w4a16-a100-fiber/");
  const launch::Launch launch = launch::read_launch(folder + "launch.toml");
  exec::Grid grid = launch::build_grid(launch, compile(folder + "kernel.cu", {GetParam(), 64}).listing);
  exec::run_functional(grid);
  EXPECT_EQ(launch::compare_outputs(launch, grid.memory).at(0).mismatches, 0);
}

TEST_P(EachArchitecture, ErrorsAreAtTheirSourceLines) {
  const std::string path = source_path("tb/unit/compiler/kernels/refused.cu");
  const isa::Listing marked = run_nvcc(path, GetParam(), {}).listing;
  const std::string text = read_text_file(path);
  std::string kernel;
  unsigned number = 0;
  unsigned errors = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    consume(line, "extern \"C\" ");
    consume(line, "__launch_bounds__(64) ");
    if (consume(line, "__global__ void ")) kernel = line.substr(0, line.find('('));
    constexpr std::string_view kMark = "// error: ";
    if (line.find(kMark) == std::string_view::npos) continue;
    isa::Listing one = marked;
    std::erase_if(one.kernels, [&](const isa::KernelText& other) { return other.name != kernel; });
    const std::string message = error_of([&] { rewrite(one, {.wefts_per_subpartition = 64}); });
    EXPECT_THAT(message, StartsWith(path + ":" + std::to_string(number) + ":")) << kernel;
    EXPECT_THAT(message, HasSubstr(line.substr(line.find(kMark) + kMark.size()))) << kernel;
    ++errors;
  }
  EXPECT_EQ(errors, marked.kernels.size());
}

INSTANTIATE_TEST_SUITE_P(Compiler, EachArchitecture,
                         testing::Values(isa::Architecture::kSm80, isa::Architecture::kSm90a),
                         [](const auto& test) { return std::string(isa::name_of(test.param)); });

TEST_F(WithNvcc, TheCommandTakesOddPathsAndDefinitions) {
  const toolchain::TemporaryFolder folder;
  make_folder(folder.path("my $(folder), v2"));
  const std::string source = "my $(folder), v2/a `kernel`.cu";
  write_file(folder.path(source),
             "\xEF\xBB\xBF#include <fiber.cuh>\r\n__global__ void k() { fiber::setfibernum<FIBERS>(); }\r\n");
  const nlohmann::json report = test::report_of(
      {"compile", source, "-o", "k.fasm", "--config", "h100-fiber", "-D", "FIBERS=(1, 32) * 3"},
      folder.path());
  EXPECT_EQ(report["architecture"], "sm_90a");
  EXPECT_EQ(report["kernels"][0]["phases"][0]["fibers"], 96);

  const std::string listing = read_file(folder.path("k.fasm"));
  const toolchain::ProcessResult failed =
      test::run_fiber({"compile", source, "-o", "k.fasm", "-D", "FIBERS=33"}, folder.path());
  EXPECT_EQ(failed.status, 2);
  EXPECT_THAT(failed.err, HasSubstr("a multiple of 32"));
  EXPECT_THAT(failed.err, HasSubstr("line 2 of " + source));
  EXPECT_EQ(read_file(folder.path("k.fasm")), listing);
}

TEST(CompileCommand, RefusesBadInputBeforeItNeedsNvcc) {
  const std::string source = source_path("tb/unit/compiler/kernels/working.cu");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"compile", "absent.cu", "-o", "k.fasm"}, "absent.cu"},
      {{"compile", source, "-o", "k.fasm", "--config", "a100"}, "has no FIBER units"},
      {{"compile", source, "-o", "k.fasm", "-D", "A B=1"}, "-D takes NAME"},
      {{"compile", "k.cu", "-o", "./k.cu"}, "would replace it"},
  };
  const toolchain::TemporaryFolder folder;
  write_file(folder.path("k.cu"), "");
  for (const auto& [arguments, cause] : cases) {
    const toolchain::ProcessResult result = test::run_fiber(arguments, folder.path());
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

}  // namespace cuda_test
}  // namespace fiber::compiler
