// All passes together, on small listings with marks (pass_cases.hpp).
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"

namespace fiber::compiler {
namespace passes_test {

using testing::HasSubstr;

Compilation rewritten(const std::string& body, unsigned wefts_per_subpartition = 64) {
  return rewrite({.file = "k.cu", .kernels = {program_of(body).text}},
                 {.wefts_per_subpartition = wefts_per_subpartition});
}

const std::string kEightWefts = "MOV R0, 0x100\nSTS [0x4f0000], R0\n";

TEST(Windows, OnlyARolesWeftsGetItsRegisters) {
  const RegisterMap map = rewritten(kEightWefts + R"(
      LDS R0, [0x570000]
      ISETP.LT.U32.AND P0, PT, R0, 0x4, PT
      @P0 EXIT
      MOV R1, 0x4
      STS [0x510010], R1
      LDS.128 R8, [RZ]
      LDS.128 R12, [0x10]
      LDS.128 R16, [0x20]
      STS.128 [RZ], R16
      STS.128 [0x10], R8
      STS.128 [0x20], R12
      EXIT)")
                              .maps.at(0);
  const PhaseMap& phase = map.phases.at(0);
  ASSERT_EQ(phase.groups.size(), 2);
  EXPECT_EQ(phase.groups[0].registers, 4);
  EXPECT_EQ(phase.groups[1].first, 4);
  EXPECT_EQ(phase.groups[1].registers, 12);
  EXPECT_EQ(phase.registers, 4 + 12);
}

TEST(Windows, AMachineWithFewerWeftsIsHonoured) {
  EXPECT_THAT(error_of([] { rewritten(kEightWefts + "EXIT", 1); }),
              HasSubstr("more than this machine's 128"));
}

TEST(Windows, ManyWeftsHaveFewUniformRegisters) {
  std::string body = "MOV R0, 0x2000\nSTS [0x4f0000], R0\n";
  for (int i = 0; i < 17; ++i) body += "LDS R0, [RZ]\nR2UR UR" + std::to_string(i) + ", R0\n";
  for (int i = 0; i < 17; ++i) body += "STS [UR" + std::to_string(i) + "], RZ\n";
  EXPECT_THAT(error_of([&] { rewritten(body + "EXIT"); }),
              HasSubstr("has 16 uniform registers, and this code needs 17"));
}

TEST(Refusals, NameTheirCause) {
  const std::string by_lane = "S2R R1, SR_LANEID\nISETP.EQ.AND P0, PT, R1, RZ, PT\n";
  const std::string set = "DEPBAR.SET.FULL V0, 0x1\n";
  const std::pair<std::string, const char*> cases[] = {
      {kEightWefts + "S2R R1, SR_TID.X\nSTS [RZ], R1\nEXIT", "threadIdx and blockDim"},
      {"ATOMS.ADD R1, [RZ], RZ\n" + kEightWefts + "STS [RZ], R1\nEXIT", "does not survive"},
      {kEightWefts + by_lane + "@P0 BRA `(skip)\n" + set + "skip:\nEXIT", "set is under a condition"},
      {"again:\nCALL.REL.NOINC `(again)\nRET.REL.NODEC R2 `(k)", "this one recurs"},
      {"JMX R2\nEXIT", "a branch to a computed address"},
  };
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(error_of([&body = body] { rewritten(body); }), HasSubstr(cause)) << body;
  }
  EXPECT_EQ(error_of([&] {
              rewritten(kEightWefts + by_lane + "@P0 BRA `(join)\nSTS [RZ], RZ\njoin:\n" + set + "EXIT");
            }),
            "");
}

}  // namespace passes_test
}  // namespace fiber::compiler
