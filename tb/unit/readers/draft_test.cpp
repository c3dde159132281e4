#include "tools/import/draft.hpp"

#include <gmock/gmock.h>

#include <cstring>

#include "models/exec/functional.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/inputs.hpp"
#include "models/launch/kernel_fit.hpp"
#include "tb/unit/readers/support.hpp"
#include "tools/import/import.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::test {
namespace {

using testing::HasSubstr;

class Draft : public WithFolder {
 protected:
  import::Draft draft(const std::string& entry) {
    return import::draft_launch(listing, launch::find_kernel(listing, entry, "", {}),
                                put("my \"k\" é.fasm", ""));
  }

  /// Throws unless it runs.
  exec::Grid run(const std::string& text) {
    exec::Grid grid = launch::build_grid(launch::read_launch(put("launch.toml", text)), listing);
    exec::run_functional(grid);
    return grid;
  }

  /// `parts` stand in the draft in their order.
  void expect_runs_with(const std::string& entry, const std::vector<std::string>& parts) {
    const import::Draft drafted = draft(entry);
    EXPECT_EQ(drafted.problem, "") << entry;
    EXPECT_NO_THROW(run(drafted.text)) << entry;
    std::size_t at = 0;
    for (const std::string& part : parts) {
      at = drafted.text.find(part, at);
      ASSERT_NE(at, std::string::npos) << part << " is not in\n" << drafted.text;
    }
  }

  /// The first element of the last buffer.
  float result_of(const std::string& text) {
    const std::size_t buffers = launch::read_launch(put("launch.toml", text)).buffers.size();
    float value = 0;
    std::memcpy(&value, run(text).memory.buffers().at(buffers - 1).bytes.data(), sizeof value);
    return value;
  }

  isa::Listing listing;
};

class DraftFromCuda : public Draft, public testing::WithParamInterface<const char*> {};

TEST_P(DraftFromCuda, RunsAsItIs) {
  const auto nvcc = toolchain::find_cuda_tool("nvcc");
  if (!nvcc || !toolchain::find_cuda_tool("nvdisasm")) GTEST_SKIP() << "needs nvcc and nvdisasm";
  const std::string source = FIBER_SOURCE_DIR "/tb/unit/readers/data/drafted.cu";
  ASSERT_EQ(
      toolchain::run_process({*nvcc, "-cubin", "-arch", GetParam(), source, "-o", path("k.cubin")}).status,
      0);
  listing = import::import_cubin(path("k.cubin"));

  expect_runs_with("scale<__half, 8>",
                   {"\"blas::scale<__half, 8>\"", "{ f16 = 1.0 }", "{ u64 = 256 }", "dtype = \"f16\""});
  expect_runs_with("gather", {"block = [96, 1, 1]", "{ i32 = 256 }", "{ f32 = 1.0 }", "\"arg2\"", "\"arg3\"",
                              "\"arg4\"", "{ i64 = 256 }", "dtype = \"i32\"", "dtype = \"f64\""});
  expect_runs_with("by_value", {"struct", "arg0_at0", "arg0_at8", "i32 = 256", "i8 = 1", "f64 = 1.0",
                                "bool = true", "f32 = 1.0, count = 4"});
  expect_runs_with("filter", {"\n\"taps\" = { f32 = 1.0, count = 8 }"});
  expect_runs_with("reverse", {"dynamic_smem = 4096"});
  expect_runs_with("few_threads", {"block = [64, 1, 1]", "dynamic_smem = 0", "fill = { buffer"});
  expect_runs_with("transpose<16>", {"block = [16, 16, 1]"});
  expect_runs_with("transpose<32>", {"block = [32, 32, 1]"});
  EXPECT_THAT(draft("greet").problem, HasSubstr("calls printf"));

  // nvcc's own layout of a struct, and its own places for variables.
  const std::string rest = R"(
kernel = "k.cubin"
grid = [1]
block = [1]
buffers.in = { dtype = "f32", shape = [8], fill = 3 }
buffers.out = { dtype = "f32", shape = [1] })";
  EXPECT_EQ(result_of(R"(entry = "by_value"
args = [{ struct = [{ buffer = "in" }, { buffer = "out" }, { i32 = 1 }, { i8 = -5 }, { f64 = 100 }] },
        { bool = true }, { f32 = [0, 0, 0, 0.5], align = 16 }])" +
                      rest),
            295.5);
  EXPECT_EQ(result_of(R"(entry = "filter"
args = [{ buffer = "in" }, { buffer = "out" }]
variables = { taps = { f32 = [1, 2, 4] }, offset = { f32 = 0.25 } })" +
                      rest),
            21.25);
}

INSTANTIATE_TEST_SUITE_P(Architectures, DraftFromCuda, testing::Values("sm_80", "sm_90a"));

TEST_F(Draft, FindsWhatATritonKernelNeeds) {
  listing = isa::read_listing(FIBER_SOURCE_DIR "/tb/silicon/triton_matmul/kernel.fasm");
  expect_runs_with("matmul", {"block = [256, 1, 1]", "dynamic_smem = 147456", "\"arg2\"", "{ i32 = 256 }",
                              "{ u64 = 0 }", "not read", "dtype = \"f16\""});
}

TEST_F(Draft, SaysHowItFailsAndKnowsAnEdit) {
  listing =
      isa::parse_listing(".fasm 1\n.target sm_80\n.kernel a\"b\nSTG.E [RZ.64], RZ\nEXIT\n.end", "k.fasm");
  const import::Draft drafted = draft("a\"b");
  EXPECT_THAT(drafted.problem, HasSubstr("k.fasm:4: error: global address 0x0"));
  EXPECT_THROW(run(drafted.text), KernelFault);
  EXPECT_TRUE(import::is_untouched_draft(drafted.text));
  EXPECT_FALSE(import::is_untouched_draft(replaced(drafted.text, "grid = [1", "grid = [2")));
  EXPECT_FALSE(import::is_untouched_draft("# Mine\n" + drafted.text));
}

TEST_F(Draft, NamesWhatIsGivenForACubin) {
  for (const auto& wrong : std::vector<std::array<std::string, 3>>{
           {"k.fatbin", "\x50\xed\x55\xba\x01", "but a fatbin\n  hint: `cuobjdump -xelf"},
           {"a.out", "\177ELF...nv_fatbin",
            "but host code, a program or a library\n  hint: `cuobjdump -xelf"},
           {"k.ptx", ".version 9.0\n.target sm_80\n.address_size 64\n", "but PTX\n  hint: `ptxas"},
           {"k.cu", "__global__ void k() {}", "but source\n  hint: `nvcc -cubin"}}) {
    EXPECT_TRUE(refuses([&] { import::load_listing(put(wrong[0], wrong[1])); }, wrong[2]));
  }
}

}  // namespace
}  // namespace fiber::test
