// The passes that give a kernel's pools registers and instructions.
#include "models/base/text.hpp"
#include "tb/unit/compiler/marked_code.hpp"
#include "tools/compiler/compile.hpp"

namespace fiber::compiler {
namespace pool_allocation_test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const MarkedTensor kFirst{20};
const MarkedTensor kSecond{21};

struct AllocatedPool : TracedPool {
  using TracedPool::TracedPool;

  std::vector<TensorMap> maps = allocate_pool(function, pool);
};

Layout layout_under(const MarkedTensor& tensor, const std::string& code) {
  return AllocatedPool({tensor}, code).pool.tensors.at(0).layout;
}

TEST(PoolLayout, OnlyARunTimeSubscriptIsPaddedAndItGoesOutermost) {
  const MarkedTensor words{20, {8, 3}, 1};
  EXPECT_THAT(layout_under(words, only_in_weft(0, words.write({at(1), at(2)}))).strides, ElementsAre(3, 1));
  EXPECT_THAT(layout_under(words, only_in_weft(0, words.write({kFromMemory, at(2)}))).strides,
              ElementsAre(4, 1));
  EXPECT_THAT(layout_under(words, only_in_weft(0, words.write({at(1), kFromMemory}))).strides,
              ElementsAre(1, 8));
}

TEST(PoolLayout, HomesThatGoRoundNeedATableOnlyPastTheFourth) {
  EXPECT_THAT(layout_under(kFirst, kFirst.write({kWeft})).table,
              ElementsAre(0, 512, 1024, 1536, 4, 516, 1028, 1540));
  const MarkedTensor four{20, {4}};
  const Layout layout = layout_under(
      four, "IADD3 R4, R0, 0x1, RZ\nLOP3.LUT R4, R4, 0x3, RZ, 0xc0, !PT\n" + four.write({{"R4"}}));
  EXPECT_THAT(layout.table, ElementsAre(0));
  EXPECT_THAT(layout.strides, ElementsAre(512));
  EXPECT_EQ(layout.origin, 1536);
}

unsigned second_starts_at(const std::string& code) {
  return AllocatedPool({kFirst, kSecond}, code).maps.at(1).first;
}

TEST(AllocatePool, TensorsShareRegistersUnlessTheyAreLiveTogether) {
  const std::string first = kFirst.write({kWeft});
  const std::string second = kSecond.write({kWeft});
  EXPECT_EQ(second_starts_at(first + second), 8);
  EXPECT_EQ(second_starts_at(first + kNewPhase + second), 0);
  EXPECT_EQ(second_starts_at(first + kNewPhase + second + kNewPhase + kFirst.read({kWeft})), 8);
  EXPECT_EQ(second_starts_at("again:\n" + kNewPhase + first + kNewPhase + second + "@P0 BRA `(again)\n"), 8);
  EXPECT_EQ(
      second_starts_at(only_in_weft(0, kFirst.write({at(0)})) + only_in_weft(1, kSecond.write({at(0)}))), 0);
}

TEST(AllocatePool, TokensTakeNoRegistersAndBitsOfTheirOwn) {
  const AllocatedPool allocated({kFirst, kSecond}, kFirst.bits({}) + kSecond.bits({}));
  EXPECT_EQ(allocated.maps.at(0).registers, 0);
  const std::vector<Tensor>& tensors = allocated.pool.tensors;
  EXPECT_EQ((tensors[0].layout.registers | tensors[1].layout.registers).count(), 16);
}

std::string listing_of(const std::vector<MarkedTensor>& tensors, const std::string& code) {
  return isa::to_text(rewrite({.file = "k.cu", .kernels = {marked_program(tensors, code).text}},
                              {.wefts_per_subpartition = 64})
                          .listing);
}

std::vector<std::string> depbars_in(const std::string& listing) {
  std::vector<std::string> found;
  for (const std::string_view line : split(listing, '\n')) {
    if (line.find("DEPBAR") != std::string_view::npos)
      found.emplace_back(trim(line.substr(0, line.find(';'))));
  }
  return found;
}

TEST(LowerPool, APartTakesOneDepbarForEachBlockThatItMayTouch) {
  const MarkedTensor ring{20, {4, 3}};
  const std::string write = ring.write({kFromMemory, at(0)});
  EXPECT_THAT(depbars_in(listing_of({ring}, only_in_weft(0, write + ring.bits({at(1)})))),
              ElementsAre("DEPBAR.SET.FULL V12, 0xfff"));
  EXPECT_THAT(depbars_in(listing_of({ring}, only_in_weft(0, write + ring.bits({at(2)})))),
              ElementsAre("DEPBAR.SET.FULL V24, 0xff", "DEPBAR.SET.FULL V32, 0xf"));
  EXPECT_EQ(depbars_in(listing_of({ring}, only_in_weft(0, write + ring.bits({kFromMemory})))).size(), 3);
}

TEST(LowerPool, AMaskMayBeKnownOnlyAtRunTime) {
  const MarkedTensor tokens{20, {2, 5}, 1};
  EXPECT_THAT(listing_of({tokens}, tokens.bits({at(1)}, "R3")),
              ContainsRegex("DEPBAR.SET.FULL V2040, UR[0-9]"));
}

TEST(LowerPool, AFarDestinationMovesTheView) {
  const MarkedTensor large{20, {300}, 1};
  EXPECT_THAT(listing_of({large}, only_in_weft(1, large.write({at(260)}))),
              AllOf(HasSubstr("SETVIEW 0x300"), HasSubstr(" V4, ")));
}

TEST(LowerPool, AViewIsLookedUpOutsideItsLoop) {
  const std::string text =
      listing_of({kFirst}, "again:\n" + kFirst.write({kWeft}) + kBarrier + "@P0 BRA `(again)\n");
  EXPECT_THAT(text, ContainsRegex("ULDC UR[0-9]+, c\\[0x5\\]"));
  EXPECT_THAT(text.substr(text.find("again:")), Not(ContainsRegex("ULDC|R2UR")));
}

TEST(LowerPool, AGuardedAccessSetsItsViewUnderItsGuard) {
  const MarkedTensor words{20, {8}, 1};
  const std::string guarded =
      fmt::format("ISETP.EQ.AND P1, PT, R3, RZ, PT\n@P1 LDS R4, [0x4]\n@P1 {}@P1 STS [R20+{:#x}], R0\n",
                  MarkedTensor::marks_of({{"R4"}}), marks::kAddressOf<marks::Kind::kData>);
  EXPECT_THAT(listing_of({words}, only_in_weft(0, guarded)), ContainsRegex("@P[0-6] SETVIEW UR"));
  // An access without the guard cannot count on that view.
  const std::string both = "MOV R4, RZ\n" + guarded + words.write({{"R4"}});
  EXPECT_THAT(listing_of({words}, only_in_weft(0, both)), ContainsRegex("@P[0-6] SETVIEW UR.*SETVIEW UR"));
}

TEST(LowerPool, AHandlesRegisterMayGoToAValueThatOnlySomePathsDefine) {
  const std::string code =
      kFirst.write({kWeft}) + only_in_weft(0, "LDS R20, [RZ]\n") + "@!P0 STS [0x4], R20\n";
  EXPECT_THAT(listing_of({kFirst}, code), ContainsRegex("STS \\[0x4\\], R"));
  EXPECT_THAT(error_of([] { listing_of({kFirst}, "@P0 IADD3 R20, R20, 0x4, RZ\nSTS [RZ], R20\n"); }),
              HasSubstr("cannot follow a pool"));
}

TEST(LowerPool, PtxasMayFillAnElementsPaddingFromAHandlesRegister) {
  const MarkedTensor word{20, {8}, 1};
  const std::string store = MarkedTensor::marks_of({kWeft}) + "STS [R20+0x410000], ";
  for (const std::string& padded :
       {store + "R20\n", store + "R21\n", "PRMT R8, R3, 0x7610, R21\n" + store + "R8\n"}) {
    EXPECT_EQ(error_of([&] { listing_of({word, kSecond}, padded + word.read({kWeft})); }), "") << padded;
  }
}

TEST(FindAccesses, ASubscriptMayStandAboveABranchThatHasNoMarks) {
  const MarkedTensor words{20, {8}, 1};
  const auto across = [&](const std::string& side) {
    const std::string store = fmt::format("STS [R20+{:#x}], R0\n", marks::kAddressOf<marks::Kind::kData>);
    const std::string branch = "@P1 BRA `(join)\n" + side + "join:\n";
    return listing_of({words}, only_in_weft(0, MarkedTensor::marks_of({at(5)}) + branch + store));
  };
  EXPECT_THAT(across("STS [RZ], RZ\n"), HasSubstr(" V5, "));
  EXPECT_THAT(error_of([&] { across(MarkedTensor::marks_of({at(6)})); }), HasSubstr("nvcc merged this call"));
}

TEST(FindAccesses, AWordsOffsetMayBeAddedToTheHandle) {
  const MarkedTensor pairs{20, {8}, 2};
  const std::string stores =
      fmt::format("STS [R20+{0:#x}], R0\nSTS [R4+{0:#x}], R1\n", marks::kAddressOf<marks::Kind::kData>);
  const std::string code = "IADD3 R4, R20, 0x4, RZ\n" + MarkedTensor::marks_of({at(3)}) + stores;
  EXPECT_THAT(listing_of({pairs}, only_in_weft(0, code)), AllOf(HasSubstr(" V6, "), HasSubstr(" V7, ")));
}

TEST(ShareSubscripts, OneThatFollowsFromTheWeftsIdLeavesItsLoop) {
  const auto loop_with = [](const std::string& source) {
    const std::string text =
        listing_of({kFirst}, "again:\nLDS R4, [" + source + "]\nLOP3.LUT R5, R4, 0x3, RZ, 0xc0, !PT\n" +
                                 kFirst.bits({{"R5"}}) + "@P0 BRA `(again)\n");
    return text.substr(text.find("again:"));
  };
  EXPECT_THAT(loop_with("0x570000"), Not(ContainsRegex("S2R|R2UR|LOP3")));
  EXPECT_THAT(loop_with("RZ"), HasSubstr("R2UR"));
}

TEST(LowerPool, RefusesAPoolThatIsStoredAndASubscriptThatDiffersByLane) {
  EXPECT_THAT(error_of([] { listing_of({kFirst}, "STS [RZ], R20\n"); }), HasSubstr("cannot follow a pool"));
  const std::string by_lane = "S2R R5, SR_LANEID\nISETP.EQ.AND P1, PT, R5, RZ, PT\n";
  for (const std::string& subscript : {by_lane + "LOP3.LUT R4, R5, 0x1, RZ, 0xc0, !PT\n",
                                       by_lane + "MOV R4, RZ\n@P1 BRA `(skip)\nMOV R4, 0x1\nskip:\n"}) {
    EXPECT_THAT(error_of([&] { listing_of({kFirst}, subscript + only_in_weft(0, kFirst.write({{"R4"}}))); }),
                HasSubstr("may differ between the lanes"));
  }
}

TEST(ResetBits, ATensorStartsEmptyInAnEarlierOnesRegisters) {
  const auto used = [](const MarkedTensor& tensor) { return tensor.write({kWeft}) + tensor.bits({kWeft}); };
  const std::string reused = listing_of({kFirst, kSecond}, used(kFirst) + kNewPhase + used(kSecond));
  EXPECT_THAT(reused.substr(reused.rfind("SETFIBERNUM")),
              ContainsRegex("DEPBAR.SET.EMPTY V1536, 0xff .*BAR.SYNC.*DEPBAR.SET.FULL"));
  EXPECT_THAT(listing_of({kFirst, kSecond}, used(kFirst) + kNewPhase + used(kFirst)),
              Not(HasSubstr("SET.EMPTY")));
  EXPECT_THAT(listing_of({kFirst, kSecond}, kFirst.write({kWeft}) + kNewPhase + used(kSecond)),
              Not(HasSubstr("SET.EMPTY")));
}

}  // namespace pool_allocation_test
}  // namespace fiber::compiler
