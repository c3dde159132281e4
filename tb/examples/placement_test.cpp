// The claim of docs/placement.md, at the example's own size.
#include <gtest/gtest.h>

#include "tb/program/program.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::test {
namespace {

TEST(Placement, HidesTheSharedBGemmsPortConflicts) {
  if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm"))
    GTEST_SKIP() << "needs nvcc and nvdisasm";
  const std::string example = FIBER_SOURCE_DIR "/examples/shared_b";
  const toolchain::TemporaryFolder folder;
  const auto report_of = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--config", "h100-fiber", "--json", "-"});
    return nlohmann::json::parse(run_fiber(arguments, folder.path()).out);
  };
  report_of({"compile", example + "/kernel.cu", "-o", "on.fasm"});
  report_of({"compile", example + "/kernel.cu", "-o", "off.fasm", "--no-placement"});
  const std::string ideal = "fiber.arbiter.unlimited_ports=true";
  const double on = report_of({"run", example, "--kernel", "on.fasm"})["cycles"];
  EXPECT_LT(
      on, 1.02 * report_of({"run", example, "--kernel", "on.fasm", "--set", ideal})["cycles"].get<double>());
  EXPECT_GT(report_of({"run", example, "--kernel", "off.fasm"})["cycles"].get<double>(), 1.05 * on);
  const toolchain::ProcessResult with_rtl =
      run_fiber({"run", example, "--kernel", "on.fasm", "--config", "h100-fiber", "--set", ideal, "--cosim"},
                folder.path());
  EXPECT_EQ(with_rtl.status, 2) << "the ideal has no RTL";
}

}  // namespace
}  // namespace fiber::test
