// A warpgroup's products with operands in shared registers, and the sets that queue behind them.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <optional>
#include <random>

#include "tb/unit/hw/group_kernels.hpp"

namespace fiber::hw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct Form {
  std::string opcode;
  unsigned columns = 0;
  std::string sign;  ///< of B

  [[nodiscard]] bool sparse() const { return opcode.find(".SP") != std::string::npos; }
  [[nodiscard]] unsigned b_registers() const { return columns / (sparse() ? 2 : 4); }
};

/// Where a product's operands are. A weft's A is that many subpartitions on from its own.
struct Places {
  std::optional<unsigned> a_shift;
  std::optional<unsigned> b;
};

constexpr unsigned kRowOfA = 320;

/// Shared memory gets numbers that are finite in every type. R8 is four times the lane.
std::string fill_shared_memory() {
  std::string code = "SHF.L.U32 R10, R4, 0x2, RZ\nLOP3.LUT R8, R10, 0x7c, RZ, 0xc0, !PT\nMOV R9, R4\n";
  for (unsigned row = 0; row < 32; ++row) {
    code += fmt::format(
        "IMAD R9, R9, 0x2c9277b5, R10\nLEA.HI R9, R9, R9, RZ, 0x11\nLOP3.LUT R11, R9, 0xb7b7b7b7, RZ, 0xc0, "
        "!PT\n"
        "STS [R10+{:#x}], R11\n",
        0x400 + 512 * row);
  }
  return code + "BAR.SYNC 0x0\n";
}

/// The weft that can write the register loads that core matrix into it.
std::string load(unsigned address, unsigned core_matrix) {
  return fmt::format("SETVIEW {:#x}\n@P{} LDS V{}, [R8+{:#x}]\n", address / 4 * 4,
                     address / kRegistersPerSubpartition, address % 4, 0x400 + 128 * core_matrix);
}

unsigned address_of_a(unsigned weft, unsigned shift) {
  return (weft + shift) % kSubpartitions * kRegistersPerSubpartition + kRowOfA;
}

/// Puts in the registers what the descriptors in UR4 to UR7 find in shared memory.
std::string load_operands(const Form& form, const Places& places) {
  std::string code = "SETWINDOW 0x80\n" + group_prologue() + fill_shared_memory() +
                     fmt::format("UMOV UR7, {:#x}\nMOV R0, 0xe4e44ee4\n", form.sparse() ? 32 : 16);
  for (unsigned i = 0; places.b && i < form.b_registers(); ++i)
    code += load((*places.b + i) % kVectorRegisters, i);
  for (unsigned i = 0; places.a_shift && i < 16; ++i)
    code += load(address_of_a(i / 4, *places.a_shift) + i % 4, i / 4 * 4 + i % 2 * 2 + i % 4 / 2);
  return code + "BAR.SYNC 0x0\n";
}

std::string store_accumulators(unsigned count) {
  std::string code;
  for (unsigned i = 0; i < count; ++i)
    code += fmt::format("STG.E [R6.64+{:#x}], R{}\n", 4 * kGroup * i, 24 + i);
  return code;
}

/// Two products. The bases change right after their issue.
Kernel products(const Form& form, const Places& places) {
  const unsigned view = places.b.value_or(0);
  std::string code = load_operands(form, places) + fmt::format("SETVIEW {:#x}\n", view) + kArrive;
  const std::string descriptors = form.sign.empty() || places.b ? "gdesc[UR4]" : "gdesc[UR4].negB";
  for (const char* c : {"RZ", "R24"}) {
    for (unsigned weft = 0; weft < 4; ++weft) {
      const std::string a =
          places.a_shift
              ? fmt::format("V{}, ", (address_of_a(weft, *places.a_shift) - view) % kVectorRegisters)
              : "";
      const std::string operands =
          (places.a_shift && places.b ? a : a + descriptors + ", ") + (places.b ? form.sign + "V0, " : "");
      code += fmt::format("@P{} {} R24, {}{}{}, gsb0 ; stall=1\n", weft, form.opcode, operands, c,
                          form.sparse() ? ", R0" : "");
    }
  }
  code += "SETVIEW 0x190 ; stall=1\nSETWINDOW 0x1c0 ; stall=1\n" + kWaitForAll + "SETWINDOW 0x80\n";
  return on_hopper(code + store_accumulators(form.columns / 2));
}

// An H100 has confirmed the forms in shared memory.
TEST(GroupRegisters, GiveWhatTheSameOperandsGiveFromSharedMemory) {
  const Form forms[] = {{"HGMMA.64x256x16.F32", 256},
                        {"HGMMA.64x8x16.F16", 8, "-"},
                        {"HGMMA.64x72x16.F32.BF16", 72},
                        {"HGMMA.64x24x8.F32.TF32", 24, "-"},
                        {"QGMMA.64x40x32.F32.E4M3.E5M2", 40, "-"},
                        {"IGMMA.64x16x32.S8.U8", 16},
                        {"BGMMA.64x32x256.AND.POPC", 32},
                        {"HGMMA.SP.64x256x32.F32", 256},
                        {"QGMMA.SP.64x8x64.F16.E5M2.E4M3", 8},
                        {"IGMMA.SP.64x48x64.U8.S8.SAT", 48}};
  // The second B crosses into the next subpartition, and the third wraps.
  const Places all_places[] = {{0, {}}, {1, {}}, {{}, 896}, {2, 1020}, {0, 2044}};
  const std::vector<std::string> machines[] = {
      {"fiber.crossbar.latency=1"}, {"fiber.crossbar.latency=16", "fiber.tensor_buffer.entries=8"}, {}};
  unsigned turn = 0;
  for (const Form& form : forms) {
    const std::vector<std::uint32_t> expected = functional_words(products(form, {}));
    EXPECT_NE(expected[0], expected[1]) << form.opcode;
    for (const Places& places : all_places) {
      Kernel kernel = products(form, places);
      kernel.settings = machines[turn++ % std::size(machines)];
      EXPECT_TRUE(functional_words(kernel) == expected) << form.opcode << ", turn " << turn;
      EXPECT_TRUE(run(kernel).words == expected) << form.opcode << ", turn " << turn;
    }
  }
}

TEST(GroupRegisters, AreInTheOrderOfAWarpsFragments) {
  const Form form{"HGMMA.64x16x16.F32", 16};
  const std::string start = load_operands(form, {0, 896}) + "SETVIEW 0x380\n" +
                            "MOV R12, R192\nMOV R13, R193\nMOV R14, R194\nMOV R15, R195\n";
  const std::string by_group = kArrive + form.opcode + " R24, R12, V0, RZ, gsb0\n" + kWaitForAll;
  const std::string by_warps = "HMMA.16816.F32 R24, R12, V0, RZ\nHMMA.16816.F32 R28, R12, V2, RZ\n";
  EXPECT_TRUE(functional_words(on_hopper(start + by_group + store_accumulators(8))) ==
              functional_words(on_hopper(start + by_warps + store_accumulators(8))));
}

std::string hgmma(unsigned n, const std::string& operands) {
  return fmt::format("HGMMA.64x{}x16.F32 R24, {}, R24 ; stall=4\n", n, operands);
}

TEST(GroupRegisters, ReadBOnceForAllFourAndNotFromSharedMemory) {
  const auto stats = [](const std::string& operands) {
    return run(on_hopper(group_prologue() + kArrive + hgmma(128, operands))).stats;
  };
  const Stats b = stats("R8, V256");
  EXPECT_EQ(b.remote_reads, 3 * 32);
  EXPECT_EQ(b.merged_reads, 2 * 32);
  EXPECT_GT(b.port_conflicts, 0);
  EXPECT_EQ(b.smem_wavefronts + 32, stats("R8, gdesc[UR4]").smem_wavefronts);
  EXPECT_EQ(b.smem_wavefronts + 16, stats("gdesc[UR4], V256").smem_wavefronts);
  EXPECT_EQ(stats("V256, gdesc[UR4]").remote_reads, 3 * 4);
}

// These are the figures of docs/hopper.md.
TEST(GroupRegisters, GetTheCyclesThatTheAccumulatorLeavesFree) {
  const std::string ffma = repeat("FFMA R12, R12, R13, R14 ; stall=6", 4);
  const std::string sparse = "HGMMA.SP.64x128x32.F32 R24, R8, V256, R24, R0 ; stall=4\n";
  const std::string unlimited = "fiber.arbiter.unlimited_ports=true";
  const struct {
    std::string body;
    double cycles;
    std::vector<std::string> settings;
  } rows[] = {
      {hgmma(8, "R8, V256"), 13},
      {hgmma(32, "R8, V256"), 16},
      {hgmma(128, "R8, V256"), 64},
      {hgmma(128, "R8, gdesc[UR4]") + ffma, 64},
      {hgmma(8, "gdesc[UR4], V256"), 17},
      {hgmma(32, "gdesc[UR4], V256"), 17},
      {hgmma(128, "gdesc[UR4], V256"), 64},
      {hgmma(32, "V768, gdesc[UR4]"), 16},
      {hgmma(32, "V768, V256"), 20},
      {hgmma(128, "V768, V256"), 68},
      {hgmma(128, "V768, V256"), 64, {unlimited}},
      {hgmma(128, "R8, V256"), 70, {"fiber.crossbar.latency=16"}},
      {hgmma(128, "R8, V256") + ffma, 72},
      {hgmma(128, "R8, V256") + ffma, 64, {unlimited}},
      {sparse, 96},
  };
  for (const auto& row : rows) {
    const Kernel start =
        on_hopper(group_prologue() + "SETVIEW 0x0\nMOV R0, 0x44444444\n" + kArrive, kGroup, row.settings);
    EXPECT_NEAR(cycles_each(start, row.body), row.cycles, 0.5) << row.body;
  }
}

TEST(GroupRegisters, StayMergedBesideStagedReadsAndStarveNeither) {
  const std::string matrix = kArrive + repeat(hgmma(128, "R8, V256"), 20);
  // Only weft 6 reads remotely, so no two staged reads can merge.
  const Kernel kernel = on_hopper(group_prologue() + "@P4 BRA `(vector)\n" + matrix + "EXIT\nvector:\n" +
                                      "MOV R16, R4\nMOV R0, RZ\nBAR.SYNC 0x1, 0x80\n@!P2 EXIT\n" +
                                      repeat("IADD3 R0, R0, V656, RZ ; stall=4", 100) + "STG.E [R6.64], R0",
                                  2 * kGroup);
  const Outcome outcome = run(kernel);
  EXPECT_EQ(outcome.words[192 + 3], 100 * (160 + 3));
  EXPECT_EQ(outcome.stats.remote_reads, 20 * 32 * 3 + 100);
  EXPECT_EQ(outcome.stats.merged_reads, 20 * 32 * 2);
}

/// Twelve wefts publish 32 registers each. All then mix products and arithmetic on random ones of any weft's.
std::string random_products(std::mt19937& random) {
  const auto below = [&random](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  const auto run_of = [&](unsigned width) {
    return fmt::format("V{}", below(4) * 512 + below(3) * 128 + 96 + below((32 - width) / 4 + 1) * 4);
  };
  std::string code = group_prologue() + "MOV R0, RZ\n";
  for (unsigned i = 96; i < 128; ++i) code += fmt::format("IMAD R{}, R4, {:#x}, R4\n", i, random() >> 1U);
  code += "BAR.SYNC 0x0\n" + kArrive + "IGMMA.64x128x32.S8.S8 R24, R96, V96, RZ\n";
  for (unsigned i = 0; i < 40; ++i) {
    const unsigned n = 8 * (1 + below(16));
    const std::string a[] = {"R100", "gdesc[UR4]", run_of(4)};
    code += fmt::format("IGMMA.64x{}x32.S8.U8 R24, {}, {}, R24 ; stall=1\n", n, a[below(3)], run_of(n / 4));
    code += repeat(fmt::format("IADD3 R0, R0, {}, {} ; stall=4", run_of(1), run_of(1)), below(4));
  }
  code += "IGMMA.64x8x32.S8.S8 R24, R96, gdesc[UR4], R24, gsb0\n" + kWaitForAll;
  for (unsigned i = 24; i < 88; ++i) code += fmt::format("IMAD R0, R0, 0x3, R{} ; stall=4\n", i);
  return code + "STG.E [R6.64], R0";
}

TEST(GroupRegisters, GiveTheFunctionalOutputsUnderAnyTiming) {
  for (unsigned latency = 1; latency <= 16; ++latency) {
    std::mt19937 random(latency);
    const Kernel kernel = on_hopper(random_products(random), 3 * kGroup,
                                    {fmt::format("fiber.crossbar.latency={}", latency),
                                     fmt::format("fiber.tensor_buffer.entries={}", 8 + random() % 25),
                                     fmt::format("fiber.arbiter.starvation_limit={}", 1 + random() % 8)});
    EXPECT_TRUE(run(kernel, {.max_cycles = 1'000'000}).words == functional_words(kernel)) << latency;
  }
}

TEST(GroupRegisters, FaultsNameTheirCause) {
  const std::string product = kArrive + hgmma(32, "R8, V256");
  expect_fault(on_hopper(group_prologue() + "@P2 SETVIEW 0x4\n" + product + "BAR.SYNC 0x0"),
               AllOf(HasSubstr("disagrees on B"), HasSubstr("260 to 267"), HasSubstr("256 to 263")));
  for (const char* operands : {"R8, V256", "V256, gdesc[UR4]"}) {
    EXPECT_THAT(failure_of(on_hopper(group_prologue() + kArrive + hgmma(32, operands), kGroup,
                                     {"fiber.sharing=subpartition"}),
                           ExitStatus::kKernelFault),
                HasSubstr("remote read"));
  }
}

/// Weft 4 fills one B six times, with bytes of 1 to 6. Only weft 0 releases it, and weft 3 lags.
Kernel handed_over(const std::string& release) {
  std::string fill;
  for (unsigned i = 0; i < 16; ++i) fill += fmt::format("MOV V{}, R0 ; stall=1\n", 15 - i);
  const std::string producer =
      "DEPBAR.WAIT.EMPTY.TAKE V0, 0x1 ; stall=1\nIADD3 R0, R0, 0x1010101, RZ ; stall=5\n" + fill +
      "DEPBAR.SET.FULL V0, 0xf ; stall=1";
  std::string consumer = "@P3 NANOSLEEP 0x40 ; stall=1\n";
  for (unsigned weft = 0; weft < 4; ++weft)
    consumer += fmt::format("@P{0} DEPBAR.WAIT.FULL.TAKE V{0}, 0x1 ; stall=1\n", weft);
  consumer += kArrive + "IGMMA.64x64x32.S8.S8 R24, R8, V0, R24, gsb0 ; stall=1\n" + release;
  return on_hopper(group_prologue() + "SETVIEW 0x100\nMOV R0, RZ\n@P4 BRA `(producer)\nMOV R55, RZ\n" +
                       kOnes + repeat(consumer, 6) + kWaitForAll + "STG.E [R6.64], R55\nEXIT\nproducer:\n" +
                       repeat(producer, 6),
                   kGroup + kLanes);
}

TEST(QueuedSet, ReleasesBOnlyOnceTheWholeGroupHasUsedIt) {
  constexpr unsigned kSum = 32 * 21;
  for (const std::string& release : {std::string("@P0 DEPBAR.SET.EMPTY.MMA V0, 0x1 ; stall=1"),
                                     kWaitForAll + "@P0 DEPBAR.SET.EMPTY V0, 0x1 ; stall=1"}) {
    Kernel kernel = handed_over(release);
    EXPECT_EQ(functional_words(kernel)[kGroup - 1], kSum);
    for (const unsigned latency : {1, 2, 7, 16}) {
      kernel.settings = {fmt::format("fiber.crossbar.latency={}", latency)};
      EXPECT_EQ(run(kernel).words[kGroup - 1], kSum);
    }
  }
}

TEST(QueuedSet, AReleaseAtIssueGivesWrongOutputs) {
  const Kernel kernel = handed_over("@P3 DEPBAR.SET.EMPTY V0, 0x1 ; stall=1");
  EXPECT_NE(functional_words(kernel)[0], 32 * 21);
  EXPECT_NE(run(kernel).words[0], 32 * 21);
}

TEST(QueuedSet, HoldsNeitherItsWeftNorABarrierButOnlyAWaitForTheSameBits) {
  const auto cycles_over = [](const std::string& then) {
    const std::string code = group_prologue() + kArrive + repeat(hgmma(256, "R8, V256"), 4) +
                             "CS2R R12, SR_CLOCKLO ; stall=1\n@P0 DEPBAR.SET.FULL.MMA V0, 0x1 ; stall=1\n" +
                             then +
                             " ; stall=1\nCS2R R14, SR_CLOCKLO\nIADD3 R0, R14, -R12, RZ\nSTG.E [R6.64], R0";
    return run(on_hopper(code)).words[0];
  };
  EXPECT_LT(cycles_over("BAR.SYNC 0x0"), 100);
  EXPECT_LT(cycles_over("DEPBAR.WAIT.EMPTY V1, 0x1"), 100);
  EXPECT_GT(cycles_over("DEPBAR.WAIT.FULL V0, 0x1"), 4 * 128);
}

TEST(QueuedSet, IsAPlainSetWithNoProductsUnderWay) {
  const Kernel kernel =
      on_hopper(group_prologue() +
                    "DEPBAR.SET.FULL.MMA V0, 0x1\nBAR.SYNC 0x0\nDEPBAR.WAIT.FULL V0, 0x1\nSTG.E [R6.64], RZ",
                32);
  EXPECT_EQ(functional_words(kernel)[1], 0);
  EXPECT_EQ(run(kernel).words[1], 0);
}

TEST(QueuedSet, ShowsInTheDeadlockThatItIsPartOf) {
  const std::string product = hgmma(32, "R8, V256") + "@P1 DEPBAR.SET.FULL.MMA V0, 0x1\n";
  expect_fault(on_hopper(group_prologue() + "@P3 DEPBAR.WAIT.FULL V0, 0x1\n" + product),
               AllOf(HasSubstr("deadlock"), HasSubstr("weft 3 waits here for register 0 to become full"),
                     HasSubstr("weft 1's set of register 0 at line"), HasSubstr("queued behind products")));
  // Register 0 is still empty, and the weft must not pass on that.
  expect_fault(on_hopper(group_prologue() + "@P3 DEPBAR.WAIT.FULL V1, 0x1\n" + product +
                         "@P1 DEPBAR.WAIT.EMPTY V0, 0x1"),
               HasSubstr("for its own set of the same registers"));
}

}  // namespace
}  // namespace fiber::hw::test
