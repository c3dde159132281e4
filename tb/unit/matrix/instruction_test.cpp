// What the decoder makes of matrix instructions, and what it and the machine refuse.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "models/base/text.hpp"
#include "tb/unit/exec/harness.hpp"

namespace fiber::exec::test {
namespace {

using isa::MatrixInput;

constexpr unsigned kGroup = 128;

TEST(MatrixDecoding, GivesTheWorkAndTheOperands) {
  const struct {
    const char* code;
    MatrixInput input;
    unsigned multiply_adds, work, sums, a_registers, a_bytes, b_bytes;
    bool closes;
  } cases[] = {
      {"HGMMA.64x72x16.F32 R24, gdesc[UR4].tnspB, R24, gsb0", MatrixInput::k16Bit, 18432, 18432, 36, 0, 2048,
       2304, true},
      {"HGMMA.64x8x8.F32.TF32 R8, -R4, gdesc[UR4], RZ, !UPT", MatrixInput::kTf32, 1024, 2048, 4, 4, 0, 256,
       false},
      {"QGMMA.64x8x32.F16.E4M3.E5M2 R8, gdesc[UR4], R8, UP0", MatrixInput::kFp8, 4096, 2048, 2, 0, 2048, 256,
       false},
      {"IGMMA.SP.64x8x64.S8.U8 R8, R4, gdesc[UR4], R8, R0, gsb0", MatrixInput::kInt8, 4096, 2048, 4, 4, 0,
       512, true},
      {"IMMA.16864.S4.U4 R8, R4.ROW, R2.COL, R8", MatrixInput::kInt4, 8192, 2048, 4, 4, 0, 0, false},
      {"BMMA.88128.XOR.POPC R8, R1.ROW, R2.COL, R8", MatrixInput::kBit, 8192, 512, 2, 1, 0, 0, false},
      {"DMMA.16x8x16 R8, R16, R32, R8", MatrixInput::kF64, 2048, 32768, 8, 16, 0, 0, false},
  };
  for (const auto& c : cases) {
    const isa::Instruction in = program_of(c.code).instructions[0];
    EXPECT_TRUE(std::tie(in.matrix_input, in.multiply_adds, in.fp16_equivalent_work, in.destination.width,
                         in.sources[0].width, in.shared_a_bytes, in.shared_b_bytes,
                         in.closes_group) == std::tie(c.input, c.multiply_adds, c.work, c.sums, c.a_registers,
                                                      c.a_bytes, c.b_bytes, c.closes))
        << c.code;
  }
  EXPECT_EQ(program_of("WARPGROUP.DEPBAR.LE gsb0, 0x2").instructions[0].group_limit, 2);
}

TEST(MatrixDecoding, RefusesWhatDoesNotExist) {
  expect_failures(ExitStatus::kBadInput,
                  {{"HGMMA.F32 R8, gdesc[UR4], R8", "a shape such as"},
                   {"HGMMA.64x12x16.F32 R8, gdesc[UR4], R8", "modifier .64x12x16"},
                   {"HGMMA.64x8x32.F32 R8, gdesc[UR4], R8", "no such shape"},
                   {"IGMMA.64x8x64.S4.S4 R8, gdesc[UR4], R8", "no such shape"},
                   {"HGMMA.64x8x16.F16.BF16 R8, gdesc[UR4], R8", "accumulate in f16"},
                   {"HGMMA.64x128x16.F32 R8, gdesc[UR4], R8", "R71 is beyond"},
                   {"HGMMA.64x8x16.F32 R8, gdesc[R4], R8", "as in gdesc[UR4]"},
                   {"HGMMA.64x8x16.F32 R8, gdesc[UR6], R8", "multiple of 4"},
                   {"HGMMA.64x8x16.F32 R8, gdesc[UR4].negC, R8", "suffix .negC"},
                   {"HGMMA.64x8x8.F32.TF32 R8, gdesc[UR4].tnspB, R8", "only 16-bit"},
                   {"IGMMA.64x8x32.S8.S8 R8, gdesc[UR4].negB, R8", "only floats"},
                   {"HGMMA.64x8x16.F32 R8, R4, gdesc[UR4].tnspA, R8", "for an A in shared memory"},
                   {"HGMMA.64x8x16.F32 R8, gdesc[UR4], R8, P0", "uniform predicate"},
                   {"HGMMA.64x8x16.F32 V8, gdesc[UR4], V8, R8", "cannot be the accumulator"},
                   {"HGMMA.64x8x16.F32 R8, R4, R8", "a run of V registers"},
                   {"HGMMA.64x8x16.F32 R8, V4, gdesc[UR4], V8, R8", "stands for A, for B or for both"},
                   {"HGMMA.64x8x16.F32 R8, gdesc[UR4].tnspB, V8, R8", "for a B in shared memory"},
                   {"HGMMA.64x16x16.F32 R8, R4, V2, R8", "multiple of 4"},
                   {"HGMMA.64x32x16.F32 R8, R4, V2044, R8", "runs past the last register"},
                   {"IGMMA.64x8x32.S8.S8 R8, R4, -V8, R8", "only floats"},
                   {"HGMMA.64x8x16.F32 R8, gdesc[UR4], R8, gsb1", "is gsb0"},
                   {"WARPGROUP.DEPBAR.LE gsb0, 0x100", "at most 63"},
                   {"IMMA.16832.S8.U4 R8, R4.ROW, R2.COL, R8", "of one size"},
                   {"IMMA.16832.S8.S8 R8, R4.COL, R2.COL, R8", "suffix .COL"},
                   {"DMMA.16832 R8, R16, R32, R8", "no such shape"},
                   {"HMMA.16816.F32 R8, R4, R2, R8, R0, 0x0", "only .SP"},
                   {"HMMA.SP.16832.F32 R8, R4, R12, R8", "needs a register of metadata"},
                   {"HMMA.SP.16832.F32 R8, R4, R12, R8, R0, 0x2", "selector is too large"}});
}

/// Both descriptors start at `start`, with no offsets.
std::string product_at(const std::string& start) {
  return "UMOV UR4, " + start + "\nUMOV UR5, URZ\nUMOV UR6, UR4\nUMOV UR7, URZ\nWARPGROUP.ARRIVE\n" +
         "IGMMA.64x8x32.S8.S8 R0, gdesc[UR4], RZ, !UPT, gsb0\n";
}

constexpr const char* kWait = "WARPGROUP.DEPBAR.LE gsb0, 0x0";

TEST(MatrixFaults, NameTheirCause) {
  expect_failures(
      ExitStatus::kKernelFault,
      {{product_at("0x3f") + kWait + "\nEXIT", "matrix A reaches shared address 0x400", kGroup},
       {product_at("0x0") + "EXIT", "needs all of threads 0 to 127, and the CTA has only 96", 96},
       {"S2R R0, SR_LANEID\nISETP.EQ.AND P0, PT, R0, RZ, PT\n@P0 EXIT\n" + product_at("0x0") + "EXIT",
        "needs all 32 lanes", kGroup},
       {"STSM.16.M88 [0x8], R0\nEXIT", "misaligned shared address"},
       {"HMMA.SP.16816.F32 R8, R4, R2, RZ, RZ, 0x0\nEXIT", "two elements of row 0 in one place"}});
}

/// The statement with one of its modifiers or operands replaced.
std::string edited(const std::string& statement, std::mt19937& random) {
  const std::vector<std::string_view> modifiers = words_of(
      "SP SAT F16 BF16 TF32 E5M2 U4 64x8x8 64x40x32 64x256x16 1684 8816 168128 168256 RZ tnspA negB");
  const std::vector<std::string_view> operands =
      words_of("RZ R0 R60 -R4 V0 V2044 UR4 !UPT 0x3 -0x1 gsb0 gdesc[URZ] gdesc[UR8] gdesc[UR60] gdesc[UR");
  std::size_t at = 0;
  while (statement[at] != '.' && statement[at] != ' ') at = random() % statement.size();
  const auto& words = statement[at] == '.' ? modifiers : operands;
  const std::size_t end =
      std::min(statement.find_first_of(statement[at] == '.' ? ". ," : ",", at + 1), statement.size());
  return std::string(statement).replace(at + 1, end - at - 1, words[random() % words.size()]);
}

// Any other way out, a crash or a sanitizer's report included, fails the test.
TEST(MatrixDecoding, EditedCodeRunsOrGivesAnError) {
  std::mt19937 random(1);
  for (const char* statement :
       {"HGMMA.64x8x16.F32.BF16 R8, gdesc[UR4].tnspB, R8, UP0, gsb0",
        "QGMMA.SP.64x8x64.F32.E4M3.E4M3 R8, R4, gdesc[UR4], RZ, R0, gsb0",
        "IGMMA.64x8x32.S8.U8.SAT R8, gdesc[UR4], RZ, gsb0",
        "BGMMA.64x8x256.AND.POPC R8, R4, gdesc[UR4], R8, gsb0", "HMMA.16816.F32.BF16 R8, R4, R12, R8",
        "HMMA.SP.16816.F32.TF32 R8, R4, R12, R8, R0, 0x1",
        "IMMA.SP.16864.S4.U4 R8, R4.ROW, R12.COL, R8, R0, 0x0", "BMMA.88128.AND.POPC R8, R4.ROW, R12.COL, R8",
        "DMMA.16x8x16.RM R8, R16, R32, R8", "WARPGROUP.DEPBAR.LE gsb0, 0x1"}) {
    unsigned ran = 0;
    for (unsigned attempt = 0; attempt < 80; ++attempt) {
      try {
        run(product_at("0x0") + kWait + "\nMOV R0, 0x44444444\n" + edited(statement, random) + "\n" + kWait +
                "\nEXIT",
            kGroup);
        ++ran;
      } catch (const Error& error) {
        ASSERT_PRED_FORMAT2(testing::IsSubstring, "test.fasm:", error.what());
      }
    }
    EXPECT_GT(ran, 0) << statement;
  }
}

TEST(GroupMatrix, AProductIntoRzClosesAGroupAndReadsNothing) {
  // Shared memory starts as bytes of -1.
  const std::string code = product_at("0x0") + "HGMMA.64x8x16.F16 RZ, gdesc[UR8], RZ, !UPT, gsb0\n" +
                           "WARPGROUP.DEPBAR.LE gsb0, 0x1\nMOV R0, R3\n" + kWait + store_and_exit();
  EXPECT_EQ(run(code, kGroup).words[kGroup - 1], 32);
}

TEST(GroupMatrix, MayAddToOtherRegistersThanItsDestination) {
  const std::string code = "MOV R11, 0x5\n" + product_at("0x0") +
                           "IGMMA.64x8x32.S8.U8 R4, gdesc[UR4], R8, gsb0\n" + kWait + "\nMOV R0, R7" +
                           store_and_exit();
  EXPECT_EQ(run(code, kGroup).words[0], 5U - 32 * 255);
}

TEST(Dmma, AppliesTheSignsOfItsOperands) {
  // A and B are all 2 and all -3, and C is 1: 4 * -2 * 3 - 1.
  const std::string code =
      "CS2R R2, SRZ\nCS2R R4, SRZ\nCS2R R8, SRZ\nMOV R3, 0x40000000\nMOV R5, 0xc0080000\nMOV R9, 0x3ff00000\n"
      "DMMA.884 R8, -R2, |R4|, -R8\nMOV R0, R9";
  EXPECT_EQ(run(code + store_and_exit()).words[0], 0xc0390000);
}

}  // namespace
}  // namespace fiber::exec::test
