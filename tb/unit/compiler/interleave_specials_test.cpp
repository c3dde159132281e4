#include "tools/compiler/interleave_specials.hpp"

#include <fmt/core.h>

#include <map>

#include "tb/unit/compiler/support.hpp"

namespace fiber::compiler {
namespace interleave_specials_test {

constexpr const char* kAProduct =
    "HGMMA.64x8x16.F32 R56, gdesc[URZ], RZ, !UPT, gsb0\nWARPGROUP.DEPBAR.LE gsb0, 0x0\n";

/// The text for each number from `first` up to `end`.
std::string for_numbers(unsigned first, unsigned end, const char* text) {
  std::string result;
  for (unsigned i = first; i < end; ++i) result += fmt::format(fmt::runtime(text), i);
  return result;
}

std::string exponentials_in_bursts(unsigned count) {
  return for_numbers(0, count, "FMUL R{0}, R{0}, R60\n") + for_numbers(0, count, "MUFU.EX2 R{0}, R{0}\n");
}

/// The order afterwards, as a letter an instruction.
std::string interleaved_letters(const std::string& body) {
  const std::map<std::string, char> letters{
      {"FMUL", 'f'}, {"MUFU", 'M'}, {"FADD", 'a'}, {"MOV", 'v'}, {"DEPBAR", '|'}};
  Function function(program_of(body + "EXIT", isa::Architecture::kSm90a));
  interleave_specials(function);
  std::string order;
  for (const isa::Statement& statement : function.statements()) {
    if (letters.contains(statement.opcode)) order += letters.at(statement.opcode);
  }
  return order;
}

TEST(InterleaveSpecials, ASourceIsComputedOneAheadAndAResultUsedThreeBehind) {
  const std::string sums = for_numbers(0, 24, "FADD R61, R61, R{0}\n");
  EXPECT_EQ(interleaved_letters(kAProduct + exponentials_in_bursts(24) + sums),
            "ffMfMfM" + for_numbers(0, 20, "fMa") + "Maaaa");
}

TEST(InterleaveSpecials, AWriteToThePoolTakesItsWaitAlongAndASetStaysBehind) {
  const std::string writes = "DEPBAR.WAIT.EMPTY V0, 0x1\n" + for_numbers(0, 24, "MOV V{0}, R{0}\n");
  EXPECT_EQ(
      interleaved_letters(kAProduct + exponentials_in_bursts(24) + writes + "DEPBAR.SET.FULL V0, 0x1\n"),
      "ffMfMfMfM|v" + for_numbers(0, 19, "fMv") + "Mvvvv|");
}

TEST(InterleaveSpecials, AWaitThatNoResultNeedsStaysWhereItIs) {
  EXPECT_THAT(interleaved_letters(kAProduct + exponentials_in_bursts(24) + "DEPBAR.WAIT.FULL V0, 0x1\n"),
              testing::EndsWith("MM|"));
}

TEST(InterleaveSpecials, AShortRunAndAKernelWithoutProductsStayAsTheyAre) {
  EXPECT_EQ(interleaved_letters(kAProduct + exponentials_in_bursts(8)), "ffffffffMMMMMMMM");
  EXPECT_EQ(interleaved_letters(exponentials_in_bursts(24)), std::string(24, 'f') + std::string(24, 'M'));
}

}  // namespace interleave_specials_test
}  // namespace fiber::compiler
