// What a run shows of itself: its bottleneck, its slowest line, its trace and its page (docs/seeing.md).
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "models/base/files.hpp"
#include "tb/program/program.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::test {
namespace {

using Arguments = std::vector<std::string>;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kMarkup = "</script><img src=x onerror=alert(1)><!--";

/// Weft 1 waits for a register that weft 0 fills, and reads it from the other's subpartition.
constexpr const char* kHandOver = R"(
S2R R0, SR_TID.X
ISETP.GE.AND P0, PT, R0, 0x20, PT
@P0 BRA `(consumer)
MOV V96, 0x7
DEPBAR.SET.FULL V96, 0x1
EXIT
consumer: DEPBAR.WAIT.FULL V96, 0x1
MOV R1, V96
)";

std::string times(unsigned count, const std::string& code) {
  std::string text;
  for (; count != 0; --count) text += code + "\n";
  return text;
}

/// Their lengths, by track and start.
using Slices = std::map<int, std::map<double, double>>;

std::string broken_arrow(const json& events, Slices& slices) {
  std::map<int, double> starts;
  for (const json& event : events) {
    if (event["ph"] != "s" && event["ph"] != "f") continue;
    const double at = event["ts"];
    const std::map<double, double>& spans = slices[event["tid"]];
    auto slice = spans.upper_bound(at);
    if (slice == spans.begin() || at >= (--slice)->first + slice->second) return "an arrow touches no slice";
    if (event["ph"] == "s") starts[event["id"]] = at;
    if (!starts.contains(event["id"]) || starts[event["id"]] > at) return "an arrow has no start";
  }
  return "";
}

/// The rules by which Perfetto's importer takes a trace without a complaint. Gives the first that is broken.
std::string broken_rule(const json& events) {
  Slices slices;
  std::map<int, int> groups;
  for (const json& event : events) {
    if (event["name"] == "thread_name" && !groups.emplace(event["tid"], event["pid"]).second)
      return "two tracks have one number";
    if (event["ph"] != "X") continue;
    if (groups[event["tid"]] != event["pid"]) return "a track has no name";
    if (event["dur"] <= 0 || !slices[event["tid"]].emplace(event["ts"], event["dur"]).second)
      return "slices overlap";
  }
  for (const auto& [track, spans] : slices) {
    double free_at = 0;
    for (const auto& [from, cycles] : spans) {
      if (from < std::exchange(free_at, from + cycles)) return "slices overlap";
    }
  }
  return broken_arrow(events, slices);
}

std::vector<json> having(const json& events, const std::string& key, const json& value) {
  std::vector<json> found;
  for (const json& event : events) {
    if (event.contains(key) && event[key] == value) found.push_back(event);
  }
  return found;
}

/// On the tracks whose names hold `track`, by the slices' names.
std::map<std::string, int> cycles_on(const json& events, const std::string& track) {
  std::map<int, bool> wanted;
  std::map<std::string, int> cycles;
  for (const json& event : events) {
    if (event["name"] == "thread_name")
      wanted[event["tid"]] = event["args"]["name"].get<std::string>().find(track) != std::string::npos;
    if (event["ph"] == "X" && wanted[event["tid"]]) cycles[event["name"]] += event["dur"].get<int>();
  }
  return cycles;
}

class Seeing : public testing::Test {
 protected:
  void put_kernel(const std::string& code, unsigned threads, const std::string& name = "k") const {
    write_file(path("k.fasm"), ".fasm 1\n.target sm_80\n.kernel " + name +
                                   "\n.registers 16\n.shared 4096\n.parameter 0x0 8\n" + code +
                                   "\nEXIT\n.end\n");
    write_file(path("launch.toml"),
               "kernel = 'k.fasm'\ngrid = [1]\nblock = [" + std::to_string(threads) +
                   "]\nargs = [{ buffer = 'x' }]\nbuffers.x = { dtype = 'u32', shape = [32] }");
  }
  /// Line 2 reads one bank of shared memory 32 times over.
  void put_conflicts(const std::string& file, const std::string& name = "k") const {
    put_kernel(".file \"" + file + "\"\n.line 1\nS2R R0, SR_LANEID\nIMAD R0, R0, 0x80, RZ\n.line 2\n" +
                   times(20, "LDS R1, [R0]") + ".line 3",
               256, name);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }
  [[nodiscard]] toolchain::ProcessResult fiber(const Arguments& words) const {
    return run_fiber(words, path(""));
  }
  [[nodiscard]] json report(const Arguments& words = {"run", "."}) const {
    return report_of(words, path(""));
  }
  [[nodiscard]] json trace() const { return json::parse(read_file(path("t.json")))["traceEvents"]; }

  /// Opens p.html in Chromium, with `before` at its start, and gives what look.js finds.
  [[nodiscard]] json look(const std::string& before = "") const {
    std::string page = read_file(path("p.html"));
    page.insert(page.find("<title>"),
                "<script>" + read_file(FIBER_SOURCE_DIR "/tb/cli/look.js") + "</script>" + before);
    write_file(path("seen.html"), page);
    Arguments command{"chromium",
                      "--headless",
                      "--disable-gpu",
                      "--no-first-run",
                      "--disable-background-networking",
                      "--disable-component-update",
                      "--user-data-dir=" + path("browser"),
                      "--window-size=1400,900",
                      "--dump-dom",
                      "file://" + path("seen.html")};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    const toolchain::ProcessResult shown = toolchain::run_process(command);
    const std::size_t start = shown.out.find("<xmp>");
    if (start == std::string::npos) throw std::runtime_error("Chromium showed no page:\n" + shown.err);
    return json::parse(shown.out.substr(start + 5, shown.out.rfind("</xmp>") - start - 5));
  }

 private:
  toolchain::TemporaryFolder folder_;
};

TEST_F(Seeing, NamesTheUnitOrTheWaitThatLimitsAKernel) {
  const auto bottleneck = [&](const std::string& code, unsigned threads) {
    put_kernel("MOV R2, c[0x0][0x160]\nMOV R3, c[0x0][0x164]\n" + times(200, code), threads);
    const json found = report()["bottleneck"];
    return found["kind"].get<std::string>() + " " + found["key"].get<std::string>();
  };
  EXPECT_EQ(bottleneck("MUFU.EX2 R1, R2 ; stall=1", 512), "unit special");
  EXPECT_EQ(bottleneck("DADD R4, R2, R2 ; stall=1", 1024), "unit fp64");
  EXPECT_EQ(bottleneck("HMMA.16816.F32 R4, R8, R2, RZ ; stall=1", 512), "unit tensor");
  EXPECT_EQ(bottleneck("LDG.E R1, [R2.64] ; stall=2 write=0 wait=0", 32), "wait long_scoreboard");
  EXPECT_EQ(bottleneck("IADD3 R1, R2, R2, RZ ; stall=8", 32), "wait wait");
  put_conflicts("k.cu");
  EXPECT_THAT(fiber({"run", "."}).out, HasSubstr("Bottleneck: Shared memory and L1 banks"));
  put_kernel("", 32);
  EXPECT_EQ(report({"run", ".", "--set", "launch.end_cycles=1000"})["bottleneck"]["kind"], "launch");
  EXPECT_TRUE(report({"run", ".", "--functional"}).at("bottleneck").is_null());
}

TEST_F(Seeing, TellsApartCausesThatShareAKey) {
  const auto name = [&](const std::string& silicon_case) {
    return report({"run", FIBER_SOURCE_DIR "/tb/silicon/" + silicon_case})["bottleneck"]["name"]
        .get<std::string>();
  };
  EXPECT_THAT(name("micro_dfma_throughput"), HasSubstr("FP64"));
  EXPECT_EQ(name("micro_hmma_throughput"), "Tensor cores");
  EXPECT_THAT(name("micro_mbarrier_ping_pong"), HasSubstr("mbarriers"));
  EXPECT_EQ(name("micro_ldg_l2_latency"), "Latency of global memory");
}

TEST_F(Seeing, SaysHowToTraceAFaultThatCameBeforeTheTiming) {
  put_kernel("LDG.E R1, [RZ.64]", 32);
  EXPECT_THAT(fiber({"run", ".", "--busy-chip", "--trace", "t.json"}).err, HasSubstr("With --idle-chip"));
  EXPECT_THAT(fiber({"run", ".", "--idle-chip", "--trace", "t.json"}).err, HasSubstr("up to the fault"));
}

TEST_F(Seeing, QuotesTheSlowestLineOrSaysWhyNot) {
  put_conflicts("k.cu");
  EXPECT_THAT(fiber({"run", "."}).out, HasSubstr("k.cu was not found"));
  write_file(path("k.cu"), "\xEF\xBB\xBFint i = lane;\r\n\tx = s[32 * i];\r\n}");
  const json run = report();
  EXPECT_EQ(run["slowest_line"]["line"], 2);
  EXPECT_EQ(run["slowest_line"]["text"], "x = s[32 * i];");
  EXPECT_EQ(run["slowest_line"]["smem_bank_conflicts"], 8 * 20 * 31);
  EXPECT_EQ(run["instructions"][2]["smem_bank_conflicts"], 8 * 31);
  EXPECT_THAT(
      run_fiber({"run", path("")}, "/").out,
      testing::AllOf(HasSubstr("Slowest line: k.cu:2"), HasSubstr("s[32 * i]"), Not(HasSubstr("newer"))));

  std::filesystem::last_write_time(path("k.cu"),
                                   std::filesystem::last_write_time(path("k.cu")) + std::chrono::minutes(1));
  EXPECT_THAT(fiber({"run", "."}).out, HasSubstr("k.cu is newer than the kernel"));
  write_file(path("k.cu"), "one\ntwo\n");
  EXPECT_THAT(fiber({"run", "."}).out, HasSubstr("k.cu has changed"));
  EXPECT_TRUE(report()["slowest_line"]["text"].is_null());
  EXPECT_EQ(report()["slowest_line"]["warnings"].size(), 1);

  put_kernel("S2R R0, SR_TID.X\nMOV R1, R0", 32);
  EXPECT_THAT(fiber({"run", "."}).out, testing::AllOf(HasSubstr("k.fasm:8"), HasSubstr("-lineinfo")));
}

TEST_F(Seeing, BlamesAWaitOnTheLineThatBlocks) {
  write_file(path("k.cu"), "work();\nasm(\"bar.sync 0;\"\n    ::: \"memory\");\nnext();\n");
  put_kernel(
      ".file \"k.cu\"\n.line 1\nS2R R0, SR_TID.X\nISETP.GE.AND P0, PT, R0, 0x20, PT\n@P0 BRA `(meet)\n" +
          times(50, "MOV R1, 0x1") + ".line 3\nmeet: BAR.SYNC.DEFER_BLOCKING 0x0\n.line 4\nMOV R1, 0x2",
      256);
  const json slowest = report()["slowest_line"];
  EXPECT_EQ(slowest["mostly"], "barrier");
  EXPECT_EQ(slowest["text"], "asm(\"bar.sync 0;\" ::: \"memory\");");
}

TEST_F(Seeing, FindsTheSlowestLineOfCudaSourceAndOfItsCubin) {
  const std::optional<std::string> nvcc = toolchain::find_cuda_tool("nvcc");
  if (!nvcc || !toolchain::find_cuda_tool("nvdisasm")) GTEST_SKIP() << "needs nvcc and nvdisasm";
  put_kernel("", 32);
  // Its instructions come from one of CUDA's headers.
  const std::string slowest = "for (int i = 0; i < 99; ++i) v = __shfl_xor_sync(~0U, v, 1);";
  write_file(path("k.cu"), "extern \"C\" __global__ void k(unsigned* x) {\n  unsigned v = threadIdx.x;\n  " +
                               slowest + "\n  x[threadIdx.x] = v;\n}\n");
  ASSERT_EQ(toolchain::run_process({*nvcc, "-cubin", "-arch=sm_80", "-lineinfo", "k.cu"}, path("")).status,
            0);
  ASSERT_EQ(fiber({"import", "k.cubin", "-o", "k.fasm"}).status, 0);
  for (const char* kernel : {"k.cu", "k.cubin", "k.fasm"})
    EXPECT_EQ(report({"run", ".", "--kernel", kernel})["slowest_line"]["text"], slowest) << kernel;
}

TEST_F(Seeing, ChangesNoFigureAndTracesEveryCycleOfEveryWeft) {
  for (const char* launch : {FIBER_SOURCE_DIR "/tb/silicon/micro_wgmma_beside_bulk_load",
                             FIBER_SOURCE_DIR "/tb/silicon/chip_tiny_ctas"}) {
    SCOPED_TRACE(launch);
    json plain = report({"run", launch});
    json watched = report({"run", launch, "--html", "p.html", "--trace", "t.json"});
    plain.erase("host_seconds");
    watched.erase("host_seconds");
    EXPECT_EQ(watched, plain);

    const json events = trace();
    EXPECT_EQ(broken_rule(events), "");
    std::map<std::string, int> stalls;
    for (const auto& [name, cycles] : cycles_on(events, "weft"))
      stalls[plain["stalls"].contains(name) ? name : "selected"] += cycles;
    for (const auto& [reason, cycles] : plain["stalls"].items()) EXPECT_EQ(stalls[reason], cycles) << reason;
    double tensor = 0;
    for (const auto& [name, cycles] : cycles_on(events, "Tensor")) tensor += cycles;
    EXPECT_NEAR(25 * tensor / plain["cycles"].get<double>(), plain["tensor_active_pct"], 1e-9);
  }
}

TEST_F(Seeing, DrawsAnArrowFromASetToItsWait) {
  put_kernel(kHandOver, 64);
  ASSERT_EQ(fiber({"run", ".", "--trace", "t.json"}).status, 0);
  json events = trace();
  EXPECT_EQ(broken_rule(events), "");
  const json start = having(events, "ph", "s").at(0);
  const json end = having(events, "ph", "f").at(0);
  const json set = having(having(events, "tid", start["tid"]), "name", "DEPBAR").at(0);
  const json wait = having(having(events, "tid", end["tid"]), "name", "busy_wait").at(0);
  EXPECT_EQ(start["name"], "register 96 full");
  EXPECT_EQ(start["ts"], set["ts"].get<int>() + 0.5);
  EXPECT_EQ(end["ts"], wait["ts"].get<int>() + wait["dur"].get<int>() - 0.5);
  EXPECT_EQ(cycles_on(events, "Crossbar"), (std::map<std::string, int>{{"from subpartition 0", 1}}));
  EXPECT_GT(having(events, "name", "Remote reads").size(), 1);

  const auto with = [&](json event, const char* key, double value) {
    event[key] = value;
    json planted = events;
    planted.push_back(event);
    return broken_rule(planted);
  };
  EXPECT_EQ(with(wait, "ts", wait["ts"].get<int>() + 1), "slices overlap");
  EXPECT_EQ(with(wait, "tid", 9), "a track has no name");
  EXPECT_EQ(with(end, "ts", 1e6), "an arrow touches no slice");
  EXPECT_EQ(with(end, "id", 9), "an arrow has no start");

  // A window that cuts the arrow.
  const int from = set["ts"].get<int>() + 1;
  ASSERT_EQ(fiber({"run", ".", "--trace", "t.json", "--trace-cycles",
                   std::to_string(from) + ":" + std::to_string(from + 9)})
                .status,
            0);
  events = trace();
  EXPECT_EQ(broken_rule(events), "");
  EXPECT_EQ(cycles_on(events, "CTA slot").at("CTA (0, 0, 0)"), 9);
  for (const json& slice : having(events, "ph", "X")) {
    EXPECT_GE(slice["ts"], from);
    EXPECT_LE(slice["ts"].get<int>() + slice["dur"].get<int>(), from + 9);
  }
}

TEST_F(Seeing, KeepsTheTraceUpToAFault) {
  put_kernel("DEPBAR.WAIT.FULL V96, 0x1", 32);
  write_file(path("p.html"), "earlier");
  EXPECT_EQ(fiber({"run", ".", "--trace", "t.json", "--html", "p.html"}).status, 3);
  EXPECT_THAT(having(trace(), "name", "fault").at(0)["args"]["message"], HasSubstr("deadlock"));
  EXPECT_THAT(having(trace(), "name", "busy_wait").at(0)["args"]["sass"], HasSubstr("DEPBAR.WAIT"));
  EXPECT_EQ(read_file(path("p.html")), "earlier");

  put_kernel("again: NOP\nBRA `(again)", 32);
  EXPECT_THAT(fiber({"run", ".", "--trace", "t.json", "--max-cycles", "3000"}).err,
              HasSubstr("up to the fault"));
  EXPECT_EQ(broken_rule(trace()), "");
  EXPECT_EQ(having(trace(), "name", "fault").at(0)["ts"], 2999);
}

TEST_F(Seeing, TracesOnlyTheLastTryOfAGridThatIsTimedTwice) {
  // The timed CTA waits for CTA 0 in vain at first.
  put_kernel(R"(
      MOV R2, c[0x0][0x160]
      MOV R3, c[0x0][0x164]
      S2R R0, SR_CTAID.X
      ISETP.EQ.AND P0, PT, R0, RZ, PT
      @P0 STG.E [R2.64], R3
      @P0 EXIT
spin: LDG.E.STRONG.GPU R5, [R2.64]
      ISETP.EQ.AND P0, PT, R5, RZ, PT
      @P0 BRA `(spin))",
             1);
  write_file(path("grid.toml"), "base = 'launch.toml'\ngrid = [4]");
  const json run = report({"run", "grid.toml", "--trace", "t.json", "--trace-cycles", ":9000"});
  EXPECT_THAT(read_file(path("t.json")), testing::EndsWith("}\n"));
  EXPECT_EQ(broken_rule(trace()), "");
  EXPECT_EQ(cycles_on(trace(), "weft").at("long_scoreboard"), run["stalls"]["long_scoreboard"]);
}

TEST_F(Seeing, RefusesBadOptionsBeforeTheRun) {
  put_kernel("again: NOP\nBRA `(again)", 32);
  for (const char* window : {"5", "9:9", "a:b", "1:2:3", "-1:2"})
    EXPECT_THAT(fiber({"run", ".", "--trace", "t.json", "--trace-cycles=" + std::string(window)}).err,
                HasSubstr("FROM:TO"));
  for (const Arguments& words : {Arguments{"run", ".", "--trace-cycles", "1:2"},
                                 {"run", ".", "--html", "p.html", "--functional"},
                                 {"run", ".", "--html", "t.json", "--trace", "t.json"},
                                 {"run", ".", "--trace", "k.fasm"},
                                 {"run", ".", "--trace", "-"},
                                 {"run", ".", "--html", "no/p.html"}})
    EXPECT_EQ(fiber(words).status, 2) << words[2];
  EXPECT_FALSE(is_file(path("t.json")));
}

TEST_F(Seeing, ThePageDoesNotGrowWithTheRun) {
  const auto bytes = [&](const std::string& turns) {
    put_kernel("MOV R1, " + turns +
                   "\nagain: IADD3 R1, R1, -0x1, RZ\nISETP.NE.AND P0, PT, R1, RZ, PT\n@P0 BRA `(again)",
               32);
    EXPECT_EQ(fiber({"run", ".", "--html", "p.html"}).status, 0);
    return static_cast<double>(read_file(path("p.html")).size());
  };
  EXPECT_LT(bytes("0x4000"), 1.2 * bytes("0x100"));
}

class Browser : public Seeing {
 protected:
  void SetUp() override {
    if (!toolchain::find_program("chromium")) GTEST_SKIP() << "needs chromium";
  }
};

TEST_F(Browser, ShowsMarkupAsTextAndTenThousandInstructions) {
  const std::string name = "</script><b>=1+1";
  make_folder(path("<!--<script>/<"));
  const std::string file = "<!--<script>/</script>=1+1.cu";
  write_file(path(file), std::string("one\n") + kMarkup + "\nthree");
  put_kernel(".file \"" + file + "\"\n.line 1\n" + times(9'000, "IADD3 R1, RZ, 0x1, RZ ; stall=1") +
                 ".line 2\n" + times(1'500, "S2R R0, SR_TID.X") + ".line 3\nMOV R2, 0x5eed",
             32, name);
  ASSERT_EQ(fiber({"run", ".", "--html", "p.html", "--trace", "t.json", "--trace-cycles", ":900"}).status, 0);
  EXPECT_EQ(having(trace(), "name", "process_name").at(0)["args"]["name"], name);
  EXPECT_EQ(having(trace(), "name", "IADD3").at(0)["args"]["source"], "script>=1+1.cu:1");

  const json seen = look();
  EXPECT_EQ(seen["problems"], json::array());
  EXPECT_EQ(seen["title"], name + " on a100");
  EXPECT_THAT(seen["sections"]["summary"], HasSubstr(kMarkup));
  EXPECT_THAT(seen["sections"]["instructions"], HasSubstr(file));
  EXPECT_THAT(seen["sections"]["instructions"], HasSubstr("10,502 instructions"));
  EXPECT_LT(seen["elements"], 3000);
  EXPECT_THAT(seen["last_row"], HasSubstr("EXIT"));
  EXPECT_THAT(seen["found"], HasSubstr("MOV R2, 0x5eed"));
}

TEST_F(Browser, ShowsEverySectionOfAFiberRun) {
  const json run = report({"run", "projection_decode-h100-fiber", "--html", "p.html"});
  const json seen = look();
  EXPECT_EQ(seen["problems"], json::array());
  const json& sections = seen["sections"];
  EXPECT_THAT(sections["summary"], HasSubstr(run["bottleneck"]["evidence"].get<std::string>()));
  EXPECT_THAT(sections["source"], HasSubstr(run["slowest_line"]["text"].get<std::string>()));
  EXPECT_THAT(sections["timeline"], HasSubstr("Tensor cores"));
  EXPECT_THAT(sections["registers"],
              testing::AllOf(HasSubstr("After SETFIBERNUM"), HasSubstr("of them shared")));
  EXPECT_THAT(sections["crossbar"], HasSubstr("Registers delivered"));
  for (const auto& [section, text] : sections.items())
    EXPECT_THAT(text, Not(testing::ContainsRegex("NaN|undefined|object Object"))) << section;

  // The page's own sums, beside the counters.
  const json& sums = seen["sums"];
  EXPECT_NEAR(sums["tensor_pct"], run["tensor_active_pct"], 0.1);
  EXPECT_EQ(sums["issued"], run["warp_instructions"]);
  EXPECT_EQ(sums["carried"], run["fiber"]["remote_reads"]);
  EXPECT_GT(run["fiber"]["port_conflicts"], 0);
  EXPECT_EQ(sums["port_conflicts"], run["fiber"]["port_conflicts"]);
}

TEST_F(Browser, ChartsAStudyAndNoticesPlantedProblems) {
  put_kernel("", 32);
  write_file(
      path("s.toml"),
      "[[rows]]\nworkload = 'k'\nvariant = '</script>=1+1'\narchitectures = ['a100']\npaper = { a100 = 2 }");
  for (const std::string side : {"k-a100", "k-a100-fiber"}) {
    make_folder(path(side));
    write_file(path(side + "/launch.toml"), "base = '../launch.toml'");
  }
  ASSERT_EQ(fiber({"reproduce", "s.toml", "--html", "p.html"}).status, 0);
  const json seen = look("<script>missing()</script><link rel='stylesheet' href='missing.css'>");
  EXPECT_THAT(seen["problems"],
              testing::UnorderedElementsAre(HasSubstr("missing is not defined"), HasSubstr("request by"),
                                            HasSubstr("request for")));
  EXPECT_THAT(seen["sections"]["study0"], testing::AllOf(HasSubstr("the paper"), HasSubstr("</script>=1+1")));
}

}  // namespace
}  // namespace fiber::test
