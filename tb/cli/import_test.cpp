// The way of docs/new-kernel.md, as a user goes it.
#include <gmock/gmock.h>

#include "models/base/files.hpp"
#include "tb/program/program.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::test {
namespace {

using testing::HasSubstr;

TEST(NewKernel, IsDraftedRunAndComparedAndEditsAreKept) {
  const auto nvcc = toolchain::find_cuda_tool("nvcc");
  if (!nvcc || !toolchain::find_cuda_tool("nvdisasm")) GTEST_SKIP() << "needs nvcc and nvdisasm";
  const toolchain::TemporaryFolder root;
  const std::string folder = root.path("my é/");
  make_folder(folder + "launches");
  const std::string page = read_text_file(FIBER_SOURCE_DIR "/docs/new-kernel.md");
  const std::size_t start = page.find("__global__");
  write_file(folder + "sums.cu", page.substr(start, page.find("```", start) - start));
  ASSERT_EQ(toolchain::run_process({*nvcc, "-cubin", "-arch=sm_90a", "-lineinfo", "sums.cu"}, folder).status,
            0);

  const std::string launch = "launches/sums.toml";
  const auto import = [&] {
    return report_of({"import", "sums.cubin", "-o", "sums.fasm", "--launch", launch}, folder)["launch"];
  };
  EXPECT_EQ(import()["problem"], nullptr);
  EXPECT_EQ(import()["written"], true) << "nobody has touched the first draft";
  EXPECT_EQ(report_of({"run", launch}, folder)["slowest_line"]["line"], 6);

  const std::string same = "base = 'launches/sums.toml'\nbuffers.arg1.expect.launch = 'launches/sums.toml'\n";
  write_file(folder + "same.toml", same);
  write_file(folder + "other.toml", same + "buffers.arg0.random.seed = 99");
  EXPECT_EQ(report_of({"run", "same.toml"}, folder)["outputs_match"], true);
  EXPECT_EQ(run_fiber({"run", "other.toml"}, folder).status, 1);

  std::string edited = read_file(folder + launch);
  edited.replace(edited.find("i32"), 3, "f32");
  write_file(folder + launch, edited);
  const nlohmann::json kept = import();
  EXPECT_EQ(kept["written"], false);
  EXPECT_THAT(kept["problem"].dump(), HasSubstr("args[2] is a floating-point number"));
  EXPECT_THAT(run_fiber({"import", "sums.cubin", "-o", "new.fasm", "--launch", launch}, folder).out,
              HasSubstr("sums.fasm, not new.fasm"));
  for (const std::string& own : {launch, std::string("sums.cu")})
    EXPECT_THAT(run_fiber({"import", "sums.cubin", "-o", own}, folder).err, HasSubstr("names the listing"));
  EXPECT_THAT(run_fiber({"compile", "sums.cu", "-o", launch}, folder).err, HasSubstr("names the listing"));
  EXPECT_EQ(read_file(folder + launch), edited);
}

}  // namespace
}  // namespace fiber::test
