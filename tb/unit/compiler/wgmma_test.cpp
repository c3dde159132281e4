// fiber/wgmma.cuh, from CUDA source to outputs. These need nvcc and nvdisasm.
#include <algorithm>
#include <array>
#include <cstring>

#include "hw/simulate.hpp"
#include "models/base/text.hpp"
#include "models/exec/functional.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"
#include "tools/compiler/nvcc.hpp"
#include "tools/toolchain/process.hpp"

namespace fiber::compiler {
namespace wgmma_test {

using testing::AllOf;
using testing::HasSubstr;

constexpr isa::Architecture kHopper = isa::Architecture::kSm90a;
constexpr unsigned kRows = 64;
constexpr unsigned kRounds = 5;
constexpr unsigned kStepsPerRound = 2;

std::vector<int> expected_of(const std::string& kernel) {
  const std::vector<std::string_view> words = split(kernel, '_');
  const std::size_t columns = parse_unsigned(words[words.size() - 2]).value();
  const std::size_t depth = parse_unsigned(words.back()).value() * kRounds * kStepsPerRound;
  std::vector<int> product(kRows * columns);
  for (std::size_t i = 0; i < product.size(); ++i) {
    const std::size_t row = i / columns;
    const std::size_t column = i % columns;
    for (std::size_t k = 0; k < depth; ++k) {
      product[i] +=
          static_cast<int>((row * 7 + k * k / 3 + row / 5) % 4 * ((column * column / 3 + k * 5 + k / 7) % 4));
    }
  }
  return product;
}

/// With no machine it runs the functional model.
std::vector<int> output_of(const exec::Program& program, std::size_t size, const config::Config* machine) {
  exec::Grid grid{.program = program, .block = {32}};
  const std::array<std::uint64_t, 2> arguments{grid.memory.map("out", std::vector<std::uint8_t>(4 * size)),
                                               kRounds};
  grid.parameters.resize(sizeof(std::uint64_t) + sizeof kRounds);
  std::memcpy(grid.parameters.data(), arguments.data(), grid.parameters.size());
  if (machine != nullptr) {
    hw::simulate(*machine, grid);
  } else {
    exec::run_functional(grid);
  }
  std::vector<int> out(size);
  std::memcpy(out.data(), grid.memory.find(arguments[0], 4 * size), 4 * size);
  return out;
}

/// Of its products, those that name shared registers at that position: 0 for A, 1 for B.
std::ptrdiff_t pooled_operands(const exec::Program& program, unsigned position) {
  return std::ranges::count_if(program.instructions, [&](const isa::Instruction& in) {
    return in.op_class == isa::OpClass::kGroupMatrix && in.sources.at(position).shared;
  });
}

void expect_right(const exec::Program& program, const config::Config& machine) {
  const std::string& name = program.text.name;
  SCOPED_TRACE(name + (machine.fiber.crossbar ? "" : ", with no crossbar"));
  const std::vector<int> expected = expected_of(name);
  EXPECT_TRUE(output_of(program, expected.size(), nullptr) == expected);
  EXPECT_TRUE(output_of(program, expected.size(), &machine) == expected);
  const bool has_a = name.starts_with("pooled_a");
  const bool has_b = !has_a && !name.starts_with("no_pool");
  EXPECT_EQ(pooled_operands(program, 0), machine.fiber.crossbar && has_a ? kStepsPerRound : 0);
  EXPECT_EQ(pooled_operands(program, 1), machine.fiber.crossbar && has_b ? kStepsPerRound : 0);
}

class Wgmma : public testing::Test {
 protected:
  void SetUp() override {
    if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm")) {
      GTEST_SKIP() << "needs nvcc and nvdisasm";
    }
  }
};

TEST_F(Wgmma, TakesItsOperandsFromEachPlace) {
  const NvccResult built = run_nvcc(source_path("tb/unit/compiler/kernels/wgmma.cu"), kHopper, {});
  EXPECT_EQ(built.warnings, "");
  ASSERT_EQ(built.listing.kernels.size(), 7);
  config::Config machine = fiber_config(kHopper);
  for (const bool crossbar : {true, false}) {
    machine.fiber.crossbar = crossbar;
    const isa::Listing listing = rewrite(built.listing, target_of(machine)).listing;
    for (const isa::KernelText& kernel : listing.kernels)
      expect_right(exec::decode(listing, kernel), machine);
  }
}

TEST_F(Wgmma, SaysWhatIsWrongWithATileOrAWait) {
  const NvccResult built = run_nvcc(source_path("tb/unit/compiler/kernels/wgmma_refused.cu"), kHopper, {});
  EXPECT_THAT(built.warnings, AllOf(HasSubstr("warning: nvcc has serialised wgmma"), HasSubstr("'no_wait'")));
  const auto error_in = [&](const char* name) {
    isa::Listing one = built.listing;
    std::erase_if(one.kernels, [&](const isa::KernelText& kernel) { return kernel.name != name; });
    return error_of([&] { rewrite(one, target_of(fiber_config(kHopper))); });
  };
  EXPECT_THAT(error_in("four_homes"), AllOf(HasSubstr(".cu:12:"), HasSubstr("more than one subpartition")));
  EXPECT_THAT(error_in("gaps"), AllOf(HasSubstr(".cu:12:"), HasSubstr("not one aligned run")));
}

}  // namespace wgmma_test
}  // namespace fiber::compiler
