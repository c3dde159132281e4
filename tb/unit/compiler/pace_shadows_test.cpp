#include "tools/compiler/pace_shadows.hpp"

#include <fmt/core.h>

#include "models/control/code.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"

namespace fiber::compiler {
namespace pace_shadows_test {

/// Steps of 16 products, 4 As by 4 Bs. Each step begins with a clump that loads its As and computes its Bs.
std::string clumped(unsigned steps) {
  std::string body;
  for (unsigned step = 0; step < steps; ++step) {
    for (unsigned i = 0; i < 4; ++i) body += fmt::format("LDSM.16.M88.4 R{}, [{:#x}]\n", 64 + 4 * i, 512 * i);
    for (unsigned i = 0; i < 8; ++i) body += fmt::format("IADD3 R{}, R90, {:#x}, RZ\n", 80 + i, 8 * step + i);
    for (unsigned i = 0; i < 16; ++i) {
      body += fmt::format("HMMA.16816.F32 R{0}, R{1}, R{2}, {3}\n", 4 * i, 64 + i % 4 * 4, 80 + i / 4 * 2,
                          step == 0 ? "RZ" : fmt::format("R{}", 4 * i));
    }
  }
  for (unsigned i = 0; i < 16; ++i) body += fmt::format("STS.128 [RZ], R{}\n", 4 * i);
  return "S2R R90, SR_LANEID\n" + body + "EXIT";
}

isa::KernelText compiled(const std::string& body, unsigned max_threads = 0) {
  isa::Listing listing =
      isa::parse_listing(".fasm 1\n.target sm_80\n.kernel k\n.registers 96\n" + body + "\n.end\n", "k.fasm");
  listing.kernels.at(0).max_threads = max_threads;
  return rewrite(listing, {}).listing.kernels.at(0);
}

/// For each such instruction in mid-run, its cycles from the last HMMA.
std::vector<unsigned> cycles_of(const std::string& opcode, const isa::KernelText& kernel) {
  std::vector<unsigned> cycles;
  unsigned products = 0;
  unsigned cycle = 0;
  for (const isa::Statement& statement : kernel.statements) {
    if (statement.opcode == "HMMA") {
      ++products;
      cycle = 0;
    }
    if (statement.opcode == opcode && products > 16 && products < 224) cycles.push_back(cycle);
    cycle += statement.control.stall;
  }
  return cycles;
}

TEST(PaceShadows, WorkGoesWhereThePortsAreFree) {
  using namespace testing;
  const isa::KernelText kernel = compiled(clumped(16));
  EXPECT_THAT(cycles_of("IADD3", kernel), AllOf(SizeIs(Gt(90)), Each(AnyOf(1, 4))));
  EXPECT_THAT(cycles_of("LDSM", kernel), AllOf(SizeIs(Gt(45)), Each(6)));
}

TEST(PaceShadows, AShortRunIsLeftAlone) {
  EXPECT_THAT(cycles_of("IADD3", compiled(clumped(4))),
              testing::Contains(testing::Not(testing::AnyOf(1, 4))));
}

TEST(PaceShadows, AMayBeInThePoolButNotB) {
  const auto suits = [](const std::string& operands) {
    const exec::Program program = program_of("HMMA.16816.F32 R0, " + operands + ", R0\nEXIT");
    const control::Code code(program);
    ShadowCensus census;
    for (unsigned i = 0; i < 256; ++i) census.add(code.profiles.front());
    return census.suits_pacing();
  };
  EXPECT_TRUE(suits("V600, R4"));
  EXPECT_FALSE(suits("R4, V600"));
}

TEST(PaceShadows, ItTakesNoMoreRegistersThanTheLaunchBoundsLeave) {
  constexpr unsigned kThreads = 640;
  constexpr unsigned kRegistersOfEach = 96;
  const std::string body = clumped(16);
  ASSERT_GT(compiled(body).registers, kRegistersOfEach);
  EXPECT_LE(compiled(body, kThreads).registers, kRegistersOfEach);
}

}  // namespace pace_shadows_test
}  // namespace fiber::compiler
