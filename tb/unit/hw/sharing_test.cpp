// An SM whose sharing stays inside a subpartition, and the shared memory that the compiler adds for it.
#include <gmock/gmock.h>

#include "models/exec/machine.hpp"
#include "models/isa/fasm.hpp"
#include "tb/unit/hw/timed_run.hpp"

namespace fiber::hw::test {
namespace {

using testing::HasSubstr;

TEST(LimitedSharing, ARemoteReadIsAFaultAndRemoteBitsAreNot) {
  Kernel kernel{
      .code = "MOV V4, 0x7\nDEPBAR.SET.FULL V512, 0x1\nDEPBAR.WAIT.FULL V512, 0x1\nMOV R0, V4\nEXIT",
      .config = "h100-fiber",
      .settings = {"fiber.sharing=subpartition"}};
  EXPECT_NO_THROW(run(kernel));
  kernel.code = "MOV R0, V512\nEXIT";
  EXPECT_THAT(failure_of(kernel, ExitStatus::kKernelFault),
              testing::AllOf(HasSubstr("remote read: V512"), HasSubstr("--set fiber.sharing=subpartition")));
}

TEST(AddedSharedMemory, FollowsTheDynamicPartOnABoundary) {
  // Of the added 256 bytes, it writes the last word.
  const Kernel kernel{
      .code = addresses() +
              "MOV R8, c[0x0][0x38]\nSTS [R8+0xfc], R8\nLDS R9, [R8+0xfc]\nSTG.E [R6.64], R9\nEXIT"};
  exec::Grid grid = grid_of(kernel);
  grid.dynamic_shared_bytes = 1025;
  grid.program.text.added_shared_bytes = 256;
  simulate(config_of(kernel), grid);
  EXPECT_EQ(words_of(grid)[0], (1 + 16 + 2) * 1024);

  grid.program.text.added_shared_bytes = 210 * 1024;
  EXPECT_THAT([&] { exec::Machine{grid}; },
              testing::ThrowsMessage<InputError>(HasSubstr("the compiler added 215040")));
}

TEST(AddedSharedMemory, IsWrittenToAListingAndReadBack) {
  const isa::Listing listing =
      isa::parse_listing(".fasm 1\n.target sm_80\n.kernel k\n.added_shared 512\nEXIT\n.end", "k");
  EXPECT_EQ(isa::parse_listing(isa::to_text(listing), "k").kernels[0].added_shared_bytes, 512);
}

}  // namespace
}  // namespace fiber::hw::test
