#include "models/check/unwritten.hpp"

#include <gtest/gtest.h>

#include "tb/unit/check/planted.hpp"

namespace fiber::check::test {
namespace unwritten_test {

const std::string kStore = "STG.E [R6.64], R8\n";
const std::string kLowLanes = "ISETP.LT.AND P0, PT, R2, 0x40, PT\n";

TEST(Unwritten, IsReportedWhereItMatters) {
  expect_findings(
      unwritten_check,
      {{"stored", "?MOV R9, R0\nIADD3 R10, R9, 0x1, RZ\nMOV R8, R10\n" + kStore,
        "unwritten register R9.*test.fasm:7: weft . reads it.*IADD3.*test.fasm:9: weft . uses what depends "
        "on it as the value to store"},
       {"address", "?MOV R9, RZ\nLDS R8, [R9]", "R9.*in an address"},
       {"branch", "?MOV R9, RZ\nISETP.EQ.AND P0, PT, R9, RZ, PT\n@P0 EXIT", "R9.*to branch"},
       {"guard", "?" + kLowLanes + "@P0 STG.E [R6.64], R0", "P0.*as a guard"},
       {"guard of arithmetic", "?" + kLowLanes + "MOV R8, RZ\n@P0 MOV R8, 0x1\n" + kStore, "register P0"},
       {"uniform", "?UMOV UR4, 0x1\nMOV R8, UR4\n" + kStore, "register UR4"},
       {"uniform predicate", "?UISETP.EQ.AND UP0, UPT, URZ, URZ, UPT\nUSEL UR4, URZ, 0x1, UP0\nNANOSLEEP UR4",
        "register UP0"},
       {"lanes", kLowLanes + "@P0 MOV R8, RZ\n@P0 " + kStore + "+" + kStore, "R8.*in lanes 0xffff0000"},
       {"shuffle",
        kLowLanes + "@P0 MOV R9, RZ\nSHFL.IDX PT, R8, R9, 0x3, 0x1f\n+SHFL.IDX PT, R8, R9, 0x13, 0x1f\n" +
            kStore,
        "register R9"},
       {"product",
        "CS2R R12, SRZ\nMOV R14, RZ\nCS2R R8, SRZ\n?CS2R R10, SRZ\nHMMA.1688.F32 R8, R12, R14, R8\nSTG.E "
        "[R6.64], R10",
        "register R10"},
       {"given back",
        "MOV R40, RZ\nUSETMAXREG.DEALLOC.CTAPOOL 0x20\nUSETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0x40\n?MOV R40, "
        "RZ\nSTG.E [R6.64], R40",
        "register R40", 4, "h100"}});
}

TEST(Unwritten, IsHarmlessWhereNothingDependsOnIt) {
  expect_findings(
      unwritten_check,
      {{"never used", "IADD3 R8, R9, R10, RZ\nMOV R8, RZ\n" + kStore},
       {"not selected", "SEL R8, R0, R9, PT\n" + kStore},
       {"masked", "LOP3.LUT R8, R9, RZ, RZ, 0xc0, !PT\n" + kStore},
       {"other half", "PRMT R8, R0, 0x7610, R9\nSTG.E.U16 [R6.64], R8\n+" + kStore, "register R9"},
       {"saved predicates", kLowLanes + "P2R R8, PR, RZ, 0x3\nR2P PR, R8, 0x3\n@P0 EXIT\n+@P1 EXIT",
        "register P1"},
       {"address of a lane that does not load",
        kLowLanes + "@P0 MOV R10, R6\nMOV R11, R7\nLDG.E R8, [R10.64], P0\n" + kStore}});
}

TEST(Unwritten, FollowsFibersState) {
  const std::string wake = "SETFIBERNUM 0x40\nSETWINDOW 0x0\nSETVIEW 0x0\nS2R R9, SR_LANEID\n";
  const std::string swap =
      "SETFIBERNUM 0x100\nS2UR UR0, SR_WEFTID\nULOP3.LUT UR0, UR0, 0x4, URZ, 0xc, !UPT\nUSHF.L.U32 UR0, UR0, "
      "0x5, URZ\nSETWINDOW UR0\n";
  expect_findings(
      unwritten_check,
      {{"V, at once", by_weft({"?MOV V200, R0\nBAR.SYNC 0x0", "BAR.SYNC 0x0\nMOV R8, V200"}),
        "unwritten register 200.*weft 1 reads it as V200"},
       {"V, by lane", kLowLanes + "@P0 MOV V200, R0\nMOV R8, V200\n@P0 " + kStore + "+" + kStore,
        "register V200", 1},
       {"through V",
        by_weft({"?MOV R9, R0\nMOV V200, R9\nBAR.SYNC 0x0", "BAR.SYNC 0x0\nMOV R8, V200\n" + kStore}),
        "R9.*weft 0 reads it.*weft 1 uses"},
       {"uniform after SETFIBERNUM",
        "UMOV UR4, 0x1\nSETFIBERNUM 0x20\n?UMOV UR4, 0x1\nMOV R8, UR4\n" + kStore, "UR4.*across SETFIBERNUM",
        1},
       {"a woken weft", kLowLanes + wake + "?ISETP.LT.AND P0, PT, R9, 0x4, PT\n@P0 EXIT",
        "P0.*weft 1 reads it", 1},
       {"leftover", "MOV R8, R0\n" + swap + "?MOV R8, RZ\nSTS [RZ], R8", "R8.*holds what weft . left there",
        8}});
}

}  // namespace unwritten_test
}  // namespace fiber::check::test
