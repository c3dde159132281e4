// The passes that find out what a kernel does with its pools.
#include <random>

#include "tb/unit/compiler/marked_code.hpp"

namespace fiber::compiler {
namespace pool_analysis_test {

using marks::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

const MarkedTensor kRow;
const MarkedTensor kGrid{21, {8, 3}};

TEST(KnownBits, SumsAndProductsAllowEveryTrueResult) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto [x, y] = std::array<std::uint32_t, 2>{static_cast<std::uint32_t>(random()),
                                                     static_cast<std::uint32_t>(random())};
    const auto partly = [&](std::uint32_t value) {
      std::uint32_t mask = ~0U;
      for (int unknown = 0; unknown < 2; ++unknown) mask &= ~(1U << random() % 32);
      return KnownBits{mask, value & mask};
    };
    EXPECT_TRUE((partly(x) + partly(y)).allows(x + y));
    EXPECT_TRUE((partly(x) * partly(y)).allows(x * y));
    EXPECT_EQ(exactly(x) * exactly(y) + exactly(x), exactly(x * y + x));
  }
}

TEST(FindAccesses, ReadsShapesAndSubscripts) {
  const Pool pool = TracedPool({kRow, kGrid}, kGrid.read({{"R0", 1}, at(2)})).pool;
  EXPECT_THAT(pool.tensors.at(1).extents, ElementsAre(8, 3));
  const Access& access = pool.accesses.at(0);
  EXPECT_EQ(access.tensor, 1);
  EXPECT_EQ(access.subscripts.at(0).terms.size(), 1);
  EXPECT_EQ(access.subscripts.at(0).constant, 1);
  EXPECT_TRUE(access.subscripts.at(1).terms.empty());
  EXPECT_EQ(access.subscripts.at(1).constant, 2);
}

/// The elements that weft 5 may name at the first access.
std::vector<unsigned> named_by_weft_5(const MarkedTensor& tensor, const std::string& code) {
  const Pool pool = TracedPool({tensor}, code).pool;
  std::vector<unsigned> elements;
  for (const Use& use : pool.accesses.at(0).uses) {
    for (unsigned i = 0; use.weft == 5 && i < use.elements.size(); ++i) {
      if (use.elements.test(i)) elements.push_back(i);
    }
  }
  return elements;
}

TEST(FindAccesses, FindsASubscriptThatSwallowedItsMark) {
  EXPECT_THAT(
      named_by_weft_5(kRow,
                      "LOP3.LUT R4, R0, 0x550000, RZ, 0xfc, !PT\nLDS.U8 R5, [R4]\nSTS [R20+0x410000], RZ\n"),
      ElementsAre(5));
}

TEST(FindAccesses, ASubscriptKeepsTheValueOfItsMark) {
  const TracedPool traced({kRow}, "again:\n" + MarkedTensor::marks_of({kFromMemory}) +
                                      "IADD3 R3, R3, 0x1, RZ\nSTS [R20+0x410000], RZ\n@P0 BRA `(again)\n");
  const Access& access = traced.pool.accesses.at(0);
  const Op& first = traced.function.blocks[access.block].ops.front();
  EXPECT_EQ(first.opcode(), "MOV");
  EXPECT_TRUE(first.writes(access.subscripts.at(0).terms.at(0).reg));
}

TEST(FindAccesses, NeverTakesAnotherAccessesSubscripts) {
  EXPECT_THAT(error_of([] { TracedPool({kRow}, kRow.write({kWeft}) + "STS [R20+0x410000], RZ\n"); }),
              HasSubstr("nvcc merged"));
}

TEST(TraceUses, ASubscriptNamesWhatItsKnownBitsAllow) {
  const MarkedTensor wide{20, {16}};
  const std::string write = wide.write({{"R4"}});
  EXPECT_THAT(named_by_weft_5(wide, "IMAD.HI.U32 R4, R0, -0x55555555, RZ\n" + write), ElementsAre(3));
  EXPECT_THAT(named_by_weft_5(wide, "LOP3.LUT R5, R3, 0x1, RZ, 0xc0, !PT\nLEA R4, R0, R5, 0x1\n" + write),
              ElementsAre(10, 11));
  EXPECT_THAT(
      named_by_weft_5(wide, "MOV R4, R0\nagain:\n" + write + "IADD3 R4, R4, 0x8, RZ\n@P0 BRA `(again)\n"),
      ElementsAre(5, 13));
  EXPECT_THAT(named_by_weft_5(kGrid, kGrid.write({kWeft, kFromMemory})), ElementsAre(15, 16, 17));
}

TEST(TraceUses, AWeftsIdRulesOutBranchesAndGuards) {
  EXPECT_THAT(named_by_weft_5(kRow, only_in_weft(5, kRow.write({at(1)}))), ElementsAre(1));
  EXPECT_THAT(named_by_weft_5(kRow, only_in_weft(4, kRow.write({at(1)}))), ElementsAre());
  const auto guarded = [](const char* join) {
    return fmt::format(
        "ISETP.EQ.AND P1, PT, R0, RZ, PT\nISETP.EQ.{} P0, PT, R3, RZ, P1\n{}@P0 STS [R20+0x410000], RZ\n",
        join, MarkedTensor::marks_of({at(1)}));
  };
  EXPECT_THAT(named_by_weft_5(kRow, guarded("AND")), ElementsAre());
  EXPECT_THAT(named_by_weft_5(kRow, guarded("OR")), ElementsAre(1));
}

std::string complaint_about(const std::string& code) {
  const TracedPool traced({kRow, kGrid}, code);
  return error_of([&] { check_pool(traced.function, traced.pool); });
}

TEST(CheckPool, RefusesASubscriptOutOfBoundsUnlessItsRoundMayNeverRun) {
  EXPECT_THAT(complaint_about(kRow.write({{"R0", 1}}, 7)),
              HasSubstr("k.cu:7: error: weft 7 has subscript 8"));
  EXPECT_EQ(complaint_about(only_in_weft(0, kRow.write({at(7)}) + "@P1 EXIT\n" + kRow.write({at(8)}))), "");
}

TEST(CheckPool, RefusesSharingThatNothingOrders) {
  const std::string write = kRow.write({kWeft});
  const std::string read = kRow.read({kNeighbour});
  const std::string set = kRow.bits({kWeft});
  EXPECT_THAT(complaint_about(read), HasSubstr("which no weft writes"));
  EXPECT_THAT(complaint_about(write + read),
              HasSubstr("k.cu:2: error: weft 0 reads here what weft 1 writes at line 1"));
  EXPECT_THAT(complaint_about(write + set + read), HasSubstr("no bits or barrier"));
  EXPECT_THAT(complaint_about(write + set + kRow.bits<Kind::kWaitEmpty>({kNeighbour}) + read),
              HasSubstr("no bits or barrier"));
  EXPECT_EQ(complaint_about(write + set + kRow.bits<Kind::kWaitFull>({kNeighbour}) + read), "");
  EXPECT_EQ(complaint_about(write + kBarrier + read), "");
  EXPECT_EQ(complaint_about(write + kNewPhase + read), "");
  EXPECT_EQ(complaint_about(kGrid.write({kWeft, kFromMemory}) + kGrid.read({kWeft, kFromMemory})), "");
}

TEST(CheckPool, FollowsAChainThroughAThirdWeft) {
  EXPECT_EQ(complaint_about(only_in_weft(0, kRow.write({at(0)}) + kRow.bits({at(0)})) +
                            only_in_weft(1, kRow.bits<Kind::kWaitFull>({at(0)}) + kGrid.bits({})) +
                            only_in_weft(2, kGrid.bits<Kind::kWaitFull>({}) + kRow.read({at(0)}))),
            "");
}

Tensor localised(const MarkedTensor& tensor, const std::string& code) {
  return TracedPool({tensor}, code).pool.tensors.at(0);
}

TEST(LocaliseWrites, AnElementLivesWithItsWriter) {
  const Homes homes = localised(kGrid, kGrid.write({kNeighbour, kFromMemory})).homes.value_or(Homes{});
  EXPECT_THAT(homes.dimensions, ElementsAre(0));
  EXPECT_THAT(homes.subpartitions, ElementsAre(1, 0, 3, 2, 1, 0, 3, 2));
  EXPECT_THAT(
      localised(kRow, only_in_weft(6, kRow.write({kFromMemory}))).homes.value_or(Homes{}).subpartitions,
      ElementsAre(2));
}

TEST(LocaliseWrites, TwoDimensionsMayDecide) {
  const MarkedTensor tiles{20, {4, 3, 2}};
  const std::string halves = "SHF.R.U32.HI R4, RZ, 0x1, R0\nLOP3.LUT R5, R0, 0x1, RZ, 0xc0, !PT\n";
  EXPECT_THAT(localised(tiles, halves + tiles.write({{"R4"}, kFromMemory, {"R5"}}))
                  .homes.value_or(Homes{})
                  .dimensions,
              ElementsAre(0, 2));
}

TEST(LocaliseWrites, WritersInTwoSubpartitionsLeaveNoHome) {
  EXPECT_TRUE(localised(kRow, kRow.write({kWeft}) + kRow.write({kRowMate})).homes);
  const Tensor tensor = localised(kRow, kRow.write({kWeft}, 7) + kRow.write({kNeighbour}, 9));
  EXPECT_FALSE(tensor.homes);
  EXPECT_THAT(tensor.why_homeless, HasSubstr("weft 1 at line 7 and weft 0 at line 9"));
}

}  // namespace pool_analysis_test
}  // namespace fiber::compiler
