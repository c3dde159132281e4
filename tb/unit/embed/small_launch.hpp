// What the tests of the public interface share.
#pragma once

#include <gmock/gmock.h>

#include <fiber/launch.hpp>
#include <functional>

#include "models/base/files.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::embed::test {

/// Each thread of `ctas` CTAs of one warp loads its word of x, and stores the low byte of that plus 1 in y.
inline void write_small_launch(const toolchain::TemporaryFolder& folder, unsigned ctas) {
  write_file(folder.path("kernel.fasm"), R"(.fasm 1
.target sm_90a
.kernel next_byte
.registers 16
.parameter_base 0x210
.parameter 0x0 8
.parameter 0x8 8
    S2R R0, SR_TID.X
    S2R R1, SR_CTAID.X
    IMAD R0, R1, 0x20, R0
    MOV R2, c[0x0][0x210]
    MOV R3, c[0x0][0x214]
    MOV R4, c[0x0][0x218]
    MOV R5, c[0x0][0x21c]
    IMAD.WIDE R2, R0, 0x4, R2
    IMAD.WIDE R4, R0, 0x4, R4
    LDG.E R6, [R2.64]
    IADD3 R6, R6, 0x1, RZ
    STG.E.U8 [R4.64], R6
    EXIT
.end
)");
  const std::string buffer = "]\ndtype = 'u32'\nshape = [" + std::to_string(ctas) +
                             ", 32]\nrandom = { lo = 0, hi = 1000000, seed = ";
  write_file(folder.path("launch.toml"),
             "kernel = 'kernel.fasm'\ngrid = [" + std::to_string(ctas) +
                 "]\nblock = [32]\nargs = [{ buffer = 'x' }, { buffer = 'y' }]\n" + "[buffers.x" + buffer +
                 "1 }\n[buffers.y" + buffer + "2 }\n");
}

inline Launch small_launch(unsigned ctas, Options options = {}) {
  const toolchain::TemporaryFolder folder;
  write_small_launch(folder, ctas);
  options.overrides.emplace_back("chip.clock_mhz=1000");
  return Launch(folder.path(), options);
}

inline unsigned wrong_outputs(Launch& launch) {
  const Buffer x = launch.buffer("x");
  const Buffer y = launch.buffer("y");
  unsigned wrong = 0;
  for (std::size_t i = 0; i < x.bytes; i += 4) wrong += y.data[i] != static_cast<std::uint8_t>(x.data[i] + 1);
  return wrong;
}

inline void expect_error(const std::function<void()>& work, Error::Kind kind, const std::string& text) {
  try {
    work();
    ADD_FAILURE() << "no error: " << text;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_THAT(error.what(), testing::HasSubstr(text));
  }
}

}  // namespace fiber::embed::test
