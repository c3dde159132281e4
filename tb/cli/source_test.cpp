// Launch files that name CUDA source.
#include <gmock/gmock.h>

#include "models/base/files.hpp"
#include "tb/program/program.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::test {
namespace {

using Arguments = std::vector<std::string>;
using testing::HasSubstr;

constexpr const char* kSource = R"(#include <fiber.cuh>
extern "C" __global__ void store(unsigned* out) {
#ifdef FIBERS
  fiber::setfibernum<FIBERS>();
#endif
  out[INDEX] = 1;
}
)";

class SourceLaunch : public testing::Test {
 protected:
  void SetUp() override { write_file(folder_.path("k.cu"), kSource); }

  /// `keys` start at line 1.
  void write_launch(const std::string& keys) const {
    write_file(folder_.path("launch.toml"), keys + R"(
grid = [1]
block = [32]
args = [{ buffer = "out" }]
buffers.out = { dtype = "u32", shape = [4] })");
  }

  [[nodiscard]] std::string error_of(Arguments arguments, int status) const {
    arguments.insert(arguments.begin(), {"run", "launch.toml"});
    const toolchain::ProcessResult result = run_fiber(arguments, folder());
    EXPECT_EQ(result.status, status) << result.err;
    return result.err;
  }

  [[nodiscard]] const std::string& folder() const { return folder_.path(); }

 private:
  toolchain::TemporaryFolder folder_;
};

TEST_F(SourceLaunch, IsCompiledForTheRunAndFaultsAtItsOwnLine) {
  if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm"))
    GTEST_SKIP() << "needs nvcc and nvdisasm";
  write_launch("kernel = 'k.cu'\ndefines = ['INDEX=3']");
  EXPECT_EQ(report_of({"run", "."}, folder())["config"], "a100");
  EXPECT_THAT(error_of({"-D", "INDEX=4", "--config", "h100"}, 3), testing::StartsWith("k.cu:6: error"));

  write_launch("kernel = 'k.cu'\ndefines = ['INDEX=3', 'FIBERS=64']\narchitecture = 'sm_90a'");
  EXPECT_EQ(report_of({"run", "."}, folder())["config"], "h100-fiber");
}

TEST_F(SourceLaunch, NeedsNvcc) {
  write_launch("kernel = 'k.cu'");
  const toolchain::ProcessResult result = toolchain::run_process(
      {"env", "PATH=" + folder(), "CUDA_HOME=" + folder(), FIBER_PROGRAM, "run", "."}, folder());
  EXPECT_EQ(result.status, 4);
  EXPECT_THAT(result.err, HasSubstr("nvcc"));
}

TEST_F(SourceLaunch, BadInputIsRefusedBeforeNvccRuns) {
  write_file(folder() + "/k.fasm", "");
  struct Refusal {
    std::string keys;
    Arguments options;
    std::string message;
  };
  for (const Refusal& refusal : std::vector<Refusal>{
           {"kernel = 'k.cu'\ndefines = ['A B']", {}, "launch.toml:2: error: defines[0] must be NAME or"},
           {"kernel = 'k.cu'\narchitecture = 'sm_75'", {}, "launch.toml:2: error: architecture"},
           {"kernel = 'k.cu'\narchitecture = 'sm_90a'", {"--config", "a100"}, "try --config h100-fiber"},
           {"kernel = 'k.fasm'\ndefines = ['A']", {}, "launch.toml:2: error: defines is only for"},
           {"kernel = 'k.cu'", {"--kernel", "k.fasm", "-D", "A"}, "k.fasm: error: -D is for"},
           {"kernel = 'k.fasm'", {"--kernel", "none.cu"}, "none.cu: error"},
       }) {
    write_launch(refusal.keys);
    EXPECT_THAT(error_of(refusal.options, 2), HasSubstr(refusal.message));
  }
}

}  // namespace
}  // namespace fiber::test
