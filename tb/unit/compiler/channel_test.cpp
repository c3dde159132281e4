// fiber::channel, from CUDA. The generated programs (tb/unit/fuzz) try its forms in combination.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "models/base/files.hpp"
#include "models/check/checker.hpp"
#include "models/exec/functional.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"
#include "tools/toolchain/folders.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::compiler {
namespace channel_test {

class Channel : public testing::Test {
 protected:
  void SetUp() override {
    if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm")) {
      GTEST_SKIP() << "needs nvcc and nvdisasm";
    }
  }

  static isa::Listing listing_of(const std::string& path) {
    return compile(path, target_of(fiber_config(isa::Architecture::kSm80))).listing;
  }
};

constexpr unsigned kRounds = 11;

std::vector<unsigned> checked_output(const exec::Program& program, unsigned words) {
  exec::Grid grid{.program = program, .block = {kLanes}};
  const std::uint64_t arguments[] = {grid.memory.map("out", std::vector<std::uint8_t>(words * sizeof words)),
                                     kRounds};
  grid.parameters.resize(sizeof arguments[0] + sizeof kRounds);
  std::memcpy(grid.parameters.data(), arguments, grid.parameters.size());
  check::Checker checker(grid.program);
  exec::run_functional(grid, {.observers = &checker});
  std::vector<unsigned> out(words);
  std::memcpy(out.data(), grid.memory.from(arguments[0]).data(), words * sizeof words);
  return out;
}

TEST_F(Channel, EveryReaderSeesEveryWriterWithTheFewestWaits) {
  // The waits are a writer's and a reader's together, for one slot.
  constexpr struct {
    unsigned writers, readers, waits;
  } kShapes[] = {{1, 1, 2}, {4, 8, 2}, {5, 7, 3}, {1, 40, 3}, {34, 1, 3}, {16, 16, 6}};
  const isa::Listing listing = listing_of(source_path("tb/unit/compiler/kernels/channels.cu"));
  for (const auto& [writers, readers, waits] : kShapes) {
    const std::string name = fmt::format("from_{}_to_{}", writers, readers);
    const exec::Program program =
        exec::decode(listing, *std::ranges::find(listing.kernels, name, &isa::KernelText::name));
    std::vector<unsigned> expected(kLanes * readers);
    for (unsigned id = 0; id < expected.size(); ++id) {
      expected[id] = id / kLanes;
      for (unsigned i = 0; i < kRounds * writers; ++i) {
        expected[id] = 3 * expected[id] + 1000 * (i / writers) + kLanes * (i % writers) + id % kLanes;
      }
    }
    EXPECT_TRUE(checked_output(program, expected.size()) == expected) << name;
    EXPECT_EQ(std::ranges::count(program.instructions, isa::OpClass::kBitWait, &isa::Instruction::op_class),
              waits)
        << name;
  }
}

TEST_F(Channel, MisuseDoesNotCompile) {
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"fiber::channel<float, 0> c;", "needs a slot"},
      {"fiber::channel<float, 2, fiber::readers<2>, fiber::readers<3>> c;", "each at most once"},
      {"fiber::channel<float, 2, fiber::writers<2>> c; auto end = c.writer();",
       "say which of the channel's writers"},
      {"fiber::channel<float, 2> c; auto end = c.reader(1);", "has one reader, with no index"},
      {"fiber::channel<float, 3> c; auto end = c.reader(); end.acquire() = 1;", "only to read"},
      {"fiber::channel<float[2], 2> c; auto end = c.reader(); (void)end.receive();", "a slot of one element"},
      {"fiber::channel<float, 4> c; c.writer().send(1);", "kernel.cu(8): error"},
      {"fiber::channel<float, 5> c; auto end = c.writer(); auto copy = end;", "kernel.cu(9): error"},
  };
  std::string source = "#include <fiber.cuh>\n";
  for (const auto& [code, cause] : kCases)
    source += fmt::format("__global__ void k{}() {{ {} }}\n", source.size(), code);
  const toolchain::TemporaryFolder folder;
  write_file(folder.path("kernel.cu"), source);
  const std::string messages = error_of([&] { listing_of(folder.path("kernel.cu")); });
  for (const auto& [code, cause] : kCases) EXPECT_THAT(messages, testing::HasSubstr(cause)) << code;
}

}  // namespace channel_test
}  // namespace fiber::compiler
