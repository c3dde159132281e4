// Kept values and windows, on listings that have FIBER's instructions already.
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/crossing_values.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/window_layout.hpp"

namespace fiber::compiler {
namespace fit_phases_test {

using testing::ElementsAre;
using testing::HasSubstr;

/// The map, or the error. Each line of the body stands for the source line of its number.
std::string fitted(const std::string& body,
                   const Target& target = {.wefts_per_subpartition = 64, .fresh_ids = true}) {
  exec::Program program = program_of(body);
  unsigned line = 0;
  for (isa::Statement& statement : program.text.statements) statement.source = {"k.cu", ++line};
  program.text.max_threads = 64;
  Function function(program);
  rename_webs(function);
  std::string map;
  const std::string error = error_of([&] { map = describe(fit_phases(function, program.text, {}, target)); });
  return error + map;
}

const std::string kOwn = "S2R R0, SR_FIBERID\nLDS R1, [R0.X4]\n";
const std::string kStore = "STS [RZ], R1\nEXIT";
const std::string kIfFirst64 = "S2R R2, SR_FIBERID\nISETP.LT.U32.AND P0, PT, R2, 0x40, PT\n";

TEST(KeepValues, FindsWhoNeedsEachAndWhoCannotHaveIt) {
  const std::pair<std::string, const char*> cases[] = {
      {"LDS R1, [RZ]\nSETFIBERNUM 0x400\n" + kStore,
       "keeps 1 value from line 1 for the CTA, in shared memory"},
      {kOwn + "SETFIBERNUM 0x20\n" + kStore, "from line 2 for weft 0, in registers 508-511"},
      {kOwn + "SETFIBERNUM 0x20\nSETFIBERNUM 0x40\n" + kStore, "from line 2 for wefts 0-1"},
      {kOwn + "SETFIBERNUM 0x400\n" + kIfFirst64 + "IADD3 R3, R1, 0x1, RZ\n@P0 STS [RZ], R3\nEXIT",
       "for wefts 0-1"},
      {kOwn + "SETFIBERNUM 0x400\n" + kIfFirst64 + "@!P0 EXIT\n" + kStore, "for wefts 0-1"},
      {kOwn + "SETFIBERNUM 0x400\n" + kIfFirst64 + "@P0 EXIT\n" + kStore, "fiber 64 may read it"},
      {kOwn + "SETFIBERNUM 0x60\n" + kStore,
       "k.cu:4: error: this needs a value from line 2, which does not survive the setfibernum at line 3"},
      {kOwn + "SETFIBERNUM 0x20\nIADD3 R1, R1, 0x1, RZ\nSETFIBERNUM 0x40\n" + kStore,
       "only 32 fibers compute it"},
      {kOwn + "ISETP.EQ.AND P0, PT, R1, RZ, PT\n@P0 EXIT\nSETFIBERNUM 0x40\n" + kStore,
       "fibers that exit at line 4"},
      // Constants, but not the same one in all fibers.
      {kIfFirst64 + "MOV R1, RZ\n@P0 BRA `(skip)\nMOV R1, 0x1\nskip:\nSETFIBERNUM 0x60\n" + kStore,
       "has its own"},
      {"ATOMS.EXCH R0, [RZ], RZ\nLDS R1, [0x4]\nSETFIBERNUM 0x60\n" + kStore, "has its own"},
      {"DEPBAR.WAIT.FULL V0, 0x1\nLDS R1, [0x4]\nSETFIBERNUM 0x60\n" + kStore, "has its own"},
      {"ATOMS.EXCH R0, [RZ], RZ\nBAR.SYNC 0x0\nLDS R1, [0x4]\nSETFIBERNUM 0x60\n" + kStore, "for the CTA"},
  };
  for (const auto& [body, words] : cases) EXPECT_THAT(fitted(body), HasSubstr(words)) << body;
}

TEST(KeepValues, FollowsSumsThroughTheFenceAndTheWaitOfAProduct) {
  exec::Program program = program_of(R"(SETFIBERNUM 0x80
      S2R R0, SR_FIBERID
      LDS.128 R4, [R0]
      SETFIBERNUM 0x80
      WARPGROUP.ARRIVE
      HGMMA.64x8x16.F32 R4, gdesc[URZ], R4, gsb0
      WARPGROUP.DEPBAR.LE gsb0, 0x0
      STS.128 [RZ], R4
      EXIT)",
                                     isa::Architecture::kSm90a);
  Function function(program);
  rename_webs(function);
  hold_products(function);
  const std::string map =
      describe(fit_phases(function, program.text, {}, {.wefts_per_subpartition = 64, .fresh_ids = true}));
  EXPECT_THAT(map, testing::ContainsRegex("keeps 4 values [^\n]*for wefts 0-3"));
}

TEST(KeepValues, AsksForFreshIdsOnlyWhereNvccMayHaveMovedThem) {
  const Target target{.wefts_per_subpartition = 64};
  EXPECT_THAT(fitted(kOwn + "SETFIBERNUM 0x40\n" + kStore, target), HasSubstr("keeps 1 value"));
  EXPECT_THAT(fitted("S2R R0, SR_FIBERID\nLDG.E.CONSTANT R1, [R0.64]\nSETFIBERNUM 0x40\n" + kStore, target),
              HasSubstr(kFreshIds));
  EXPECT_THAT(fitted(kIfFirst64 + "@P0 EXIT\nSETFIBERNUM 0x400\nEXIT", target), HasSubstr(kFreshIds));
}

TEST(KeepValues, RefusesWhatHasNoRoom) {
  EXPECT_THAT(
      fitted("LDS R1, [RZ]\nSETFIBERNUM 0x40\n" + kStore, {.wefts_per_subpartition = 64, .shared_bytes = 0}),
      HasSubstr("room to keep the value from line 1"));
}

TEST(WindowLayout, FillsHolesAndGivesSubpartitionsTheirOwnLayoutsIfNeedBe) {
  const std::vector<TensorMap> tensors{
      {.first = 8, .registers = 490, .subpartitions = {0}, .phases = {0}},
      {.first = 0, .registers = 500, .subpartitions = {1}, .phases = {0, 1}}};
  EXPECT_THAT(lay_out_windows({8, 8, 8, 8, 12}, taken_in(tensors, 0)).value().starts,
              ElementsAre(0, 500, 0, 0, 500));
  EXPECT_THAT(lay_out_windows({8, 8}, taken_in(tensors, 1)).value().starts, ElementsAre(500, 500));
  EXPECT_THAT(lay_out_windows({8, 8, 8, 8, 12}, taken_in(tensors, 2)).value().starts,
              ElementsAre(12, 12, 12, 12, 0));
  EXPECT_FALSE(lay_out_windows({16}, taken_in(tensors, 0)));
}

}  // namespace fit_phases_test
}  // namespace fiber::compiler
