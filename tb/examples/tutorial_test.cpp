// docs/tutorial.md against the examples that it quotes.
#include <gmock/gmock.h>

#include "models/base/files.hpp"
#include "models/base/text.hpp"
#include "tb/program/program.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::test {
namespace {

using testing::HasSubstr;

const std::string kFolders[] = {"gemm_softmax_cuda", "gemm_softmax", "gemm_softmax_roles"};

std::string page() { return read_text_file(FIBER_SOURCE_DIR "/docs/tutorial.md"); }

TEST(Tutorial, QuotesItsExamples) {
  std::string sources;
  for (const std::string& folder : kFolders)
    sources += read_text_file(FIBER_SOURCE_DIR "/examples/" + folder + "/kernel.cu");
  const std::string text = page();
  const std::string opening = "```cpp\n";
  unsigned quotes = 0;
  for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at), ++quotes) {
    at += opening.size();
    EXPECT_THAT(sources, HasSubstr(text.substr(at, text.find("```", at) - at)));
  }
  EXPECT_GE(quotes, std::size(kFolders));
}

TEST(Tutorial, HasTodaysMapsAndCycles) {
  if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm"))
    GTEST_SKIP() << "needs nvcc and nvdisasm";
  const toolchain::TemporaryFolder scratch;
  const std::string listing = scratch.path("kernel.fasm");
  const std::string text = page();
  for (const std::string& folder : kFolders) {
    const std::string example = "examples/" + folder;
    std::string row = "| `" + folder + "` |";
    for (const std::string config : {"a100-fiber", "h100-fiber"}) {
      const std::string printed =
          run_fiber({"compile", example + "/kernel.cu", "-o", listing, "--config", config}, FIBER_SOURCE_DIR)
              .out;
      if (config == "a100-fiber" && folder != kFolders[0]) {
        EXPECT_THAT(text, HasSubstr("for sm_80" + printed.substr(printed.find('\n')) + "```"));
      }
      const nlohmann::json report =
          report_of({"run", example, "--kernel", listing, "--config", config}, FIBER_SOURCE_DIR);
      row += " " + report["cycles"].dump() + " |";
    }
    EXPECT_THAT(text, HasSubstr(row));
  }
}

}  // namespace
}  // namespace fiber::test
