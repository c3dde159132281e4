// The values of launch files: structs, fills, variables, and outputs that another launch gives.
#include <gmock/gmock.h>

#include <cstring>

#include "models/exec/functional.hpp"
#include "models/isa/fasm.hpp"
#include "models/launch/inputs.hpp"
#include "models/launch/outputs.hpp"
#include "models/launch/references.hpp"
#include "models/launch/signature.hpp"
#include "tb/unit/readers/support.hpp"

namespace fiber::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Mistakes = std::vector<std::pair<std::string, std::string>>;

constexpr const char* kBuffers = R"(
[buffers]
x = { dtype = "f32", shape = [4], fill = 1 }
)";

template <class Value>
Bytes bytes_of(const Value& value) {
  Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

class Values : public WithFolder {
 protected:
  /// A launch of an empty kernel. `kernel` is its name and its directives.
  exec::Grid grid_of(const std::string& kernel, const std::string& keys) {
    put("k.fasm", ".fasm 1\n.target sm_80\n.kernel " + kernel + "\nEXIT\n.end\n");
    const launch::Launch launch =
        launch::read_launch(put("launch.toml", "kernel = 'k.fasm'\ngrid = [1]\nblock = [32]\n" + keys));
    return launch::build_grid(launch, isa::read_listing(launch.kernel));
  }

  exec::Grid passed(const std::string& argument, std::size_t bytes) {
    return grid_of("k\n.parameter 0 " + std::to_string(bytes), "args = [" + argument + "]" + kBuffers);
  }

  void expect_refusals(const std::string& kernel, const Mistakes& mistakes) {
    for (const auto& mistake : mistakes)
      EXPECT_TRUE(refuses([&] { grid_of(kernel, mistake.first + kBuffers); }, mistake.second));
  }
};

TEST_F(Values, AStructIsLaidOutAsTheCompilerDoes) {
  struct Inner {
    std::int16_t a;
    std::int8_t b;
  };
  struct alignas(16) Pair {
    float x, y;
  };
  struct Outer {
    bool flag;
    Inner inner[2];
    std::uint64_t pointer;
    std::uint16_t halves[3];
    std::uint16_t brain;
    std::uint8_t byte;
    Pair pair;
    double last;
  };
  const exec::Grid grid = passed(R"({ struct = [
    { bool = true },
    { struct = [{ i16 = -2 }, { i8 = -3 }], count = 2 },
    { buffer = "x", offset = 4 },
    { f16 = [1, -2.0, 65504] },
    { bf16 = 1.5 },
    { e4m3 = 448 },
    { struct = [{ f32 = 0.5, count = 2 }], align = 16 },
    { f64 = 1e3 },
  ] })",
                                 sizeof(Outer));
  Outer want;
  std::memset(&want, 0, sizeof want);
  want.flag = true;
  for (Inner& inner : want.inner) std::tie(inner.a, inner.b) = std::pair<std::int16_t, std::int8_t>(-2, -3);
  want.pointer = grid.memory.buffers().at(0).address + 4;
  std::ranges::copy(std::array<std::uint16_t, 3>{0x3c00, 0xc000, 0x7bff}, want.halves);
  want.brain = 0x3fc0;
  want.byte = 0x7e;
  want.pair.x = want.pair.y = 0.5;
  want.last = 1000;
  EXPECT_EQ(grid.parameters, bytes_of(want));
}

TEST_F(Values, AreEmptyPackedOrABuffersContents) {
  EXPECT_EQ(passed("{ struct = [] }", 1).parameters, Bytes{0});
  EXPECT_EQ(passed("{ struct = [{ u8 = 1 }, { u16 = 1e3, align = 1 }] }", 3).parameters, (Bytes{1, 0xe8, 3}));
  EXPECT_EQ(passed("{ contents = 'x' }", 16).parameters, bytes_of(std::array{1.0F, 1.0F, 1.0F, 1.0F}));
}

TEST_F(Values, NameEachMistake) {
  expect_refusals(
      "k\n.parameter 4 8",
      {{"args = [1.5]", ":4: error: args[0] must be a table that gives its type"},
       {"args = [{ strcut = [] }]", "did you mean 'struct'?"},
       {"args = [{ pointer = 'x' }]", "the keys are buffer, tensor_map"},
       {"args = [{ i32 = 1, f32 = 1 }]", "args[0] must be one buffer"},
       {"args = [{ struct = [{ i8 = 128 }] }]", "args[0].struct[0].i8 must be a whole number from -128"},
       {"args = [{ i32 = 1.5 }]", "must be a whole number"},
       {"args = [{ bool = 1 }]", "must be true or false"},
       {"args = [{ f16 = 1e5 }]", "is too large for f16, which ends at 65504"},
       {"args = [{ e4m3 = inf }]", "is too large for e4m3"},
       {"args = [{ f32 = [] }]", "must have 1 to"},
       {"args = [{ f32 = 1, align = 12 }]", "must be a power of two"},
       {"args = [{ struct = [{ i32 = 1 }] }]", "args[0] has 4 bytes, but that parameter of 'k' has 8"},
       {"args = [{ struct = [{ buffer = 'x' }] }]", "args[0] is aligned to 8 bytes"},
       {"args = [{ struct = [{ u8 = 0, count = 60000 }], count = 60000 }]", "past its limit of 65536"}});
}

TEST_F(Values, MustHaveTheTypesOfAMangledName) {
  const std::string kernel = "_Z5scalePKffi\n.parameter 0 8\n.parameter 8 4\n.parameter 12 4";
  const std::string right = "args = [{ buffer = 'x' }, { f32 = 2 }, { i32 = 3 }]";
  EXPECT_EQ(grid_of(kernel, "entry = 'scale'\n" + right + kBuffers).parameters.size(), 16);
  EXPECT_NO_THROW(grid_of(kernel, "args = [{ u64 = 0 }, { u32 = 0x3f800000 }, { u32 = 3 }]")) << "raw bits";
  expect_refusals(
      kernel,
      {{replaced(right, "f32", "i32"), "args[1] is an integer, but that parameter of 'scale' is 'float'"},
       {replaced(right, "i32", "f32"), "hint: write { i32 = ... }"},
       {replaced(right, "buffer = 'x'", "f64 = 1"), "args[0] is a floating-point number"},
       {replaced(right, "'x'", "'x', offset = 2"), "misaligns a float const*"},
       {"args = []", "args[0]: 8 bytes at offset 0, float const*\n    args[1]: 4 bytes at offset 8, float"},
       {"entry = 'scael'", "did you mean 'scale'?"}});
  const std::string half = "_Z1k13__nv_bfloat16\n.parameter 0 2";
  EXPECT_NO_THROW(grid_of(half, "args = [{ bf16 = 1.5 }]"));
  expect_refusals(half, {{"args = [{ f16 = 1.5 }]", "args[0] is f16, but that parameter"}});
}

TEST_F(Values, MustSuitTheKernelsBlock) {
  EXPECT_NO_THROW(grid_of("k\n.required_block 32 1 1", ""));
  expect_refusals("k\n.required_block 16 2 1",
                  {{"", ":3: error: block is [32, 1, 1], but 'k' was compiled for [16, 2, 1]"}});
  expect_refusals("k\n.max_threads 16",
                  {{"", ":3: error: the kernel's launch bounds allow a block 16 threads"}});
  expect_refusals("k\n.required_block 32 1 1\n.parameter 0 8\n.parameter 8 8",
                  {{"", "Triton adds two scratch pointers"}});
  expect_refusals("k\n.required_block 32 64 1", {{"", "the block's y must be a number from 1 to 32"}});
}

TEST_F(Values, AreRefusedBeforeAnyBufferIsMade) {
  const std::string unreadable = "\ny = { dtype = 'u8', shape = [1], file = 'k.fasm' }";
  EXPECT_TRUE(refuses([&] { grid_of("k", kBuffers + unreadable); }, "k.fasm: error"));
  EXPECT_TRUE(
      refuses([&] { grid_of("k", "dynamic_smem = 1e6" + (kBuffers + unreadable)); }, "no SM gives more"));
}

TEST_F(Values, HaveALimitOnAllTheirFiles) {
  const std::string comment = "#" + std::string(250'000, '-') + "\n";
  put("0.toml", comment);
  for (int i = 1; i <= 4; ++i)
    put(std::to_string(i) + ".toml", comment + "base = '" + std::to_string(i - 1) + ".toml'");
  EXPECT_NO_THROW(grid_of("k", "base = '3.toml'"));
  EXPECT_TRUE(refuses([&] { grid_of("k", "base = '4.toml'"); }, "past 1048576 bytes"));
}

TEST_F(Values, SetVariables) {
  const std::string kernel =
      "k\n.constant 3 01020304 05060708\n.global 24\n.variable _ZN2ns4tapsE constant 2 4\n.variable table "
      "global 8 16";
  const exec::Grid grid = grid_of(
      kernel, std::string("variables = { taps = { u8 = [9, 9] }, table = { contents = 'x' } }") + kBuffers);
  EXPECT_EQ(grid.program.text.constant_banks.at(3), (Bytes{1, 2, 9, 9, 5, 6, 7, 8}));
  EXPECT_EQ(grid.program.text.global_data, bytes_of(std::array{0.0F, 0.0F, 1.0F, 1.0F, 1.0F, 1.0F}));
  expect_refusals(
      kernel, {{"variables.tabel = { u8 = 0 }", "'k' has no variable 'tabel'\n  hint: did you mean 'table'?"},
               {"variables.taps = { f64 = 0 }", "has 8 bytes, but the variable has only 4"}});
  expect_refusals("k\n.global 4\n.variable v global 2 4",
                  {{"", "the variable reaches past the kernel's .global"}});
}

TEST_F(Values, FillBuffers) {
  const auto filled = [&](const std::string& keys) {
    return grid_of("k", kBuffers + ("y = { " + keys + " }")).memory.buffers();
  };
  EXPECT_EQ(filled("dtype = 'f16', shape = [3], fill = -2").at(1).bytes, (Bytes{0, 0xc0, 0, 0xc0, 0, 0xc0}));
  EXPECT_EQ(filled("dtype = 'i8', shape = [1], fill = -1.0").at(1).bytes, Bytes{0xff});
  EXPECT_EQ(filled("dtype = 'u8', shape = [6], fill = { u8 = [1, 2] }").at(1).bytes,
            (Bytes{1, 2, 1, 2, 1, 2}));
  const auto table = filled("dtype = 'u64', shape = [2], fill = { buffer = 'x' }");
  EXPECT_EQ(table.at(1).bytes, bytes_of(std::array{table.at(0).address, table.at(0).address}));
  for (const auto& mistake :
       Mistakes{{"fill = 256", "buffers.y.fill must be a whole number from 0 to 255"},
                {"fill = [1, 2]", "{ u8 = [...] } repeats several numbers"},
                {"fill = { u16 = 1 }", "has 2 bytes, which do not divide the buffer's 3"},
                {"fill = { contents = 'y' }", "cannot hold a buffer's contents"},
                {"fill = 1, file = 'k.fasm'", "has both 'file' and 'fill'"}}) {
    EXPECT_TRUE(refuses([&] { filled("dtype = 'u8', shape = [3], " + mistake.first); }, mistake.second));
  }
}

TEST(Signature, TellsTypesAndNames) {
  // template <class T, int N> void ns::scale(const T*, T (*)[32], T**, uint3, Pair<int, float>, CUtensorMap)
  const isa::KernelText kernel{
      .name = "_ZN2ns5scaleI6__halfLi8EEEvPKT_PA32_S2_PPS2_5uint34PairIifE14CUtensorMap_st",
      .parameters = {{0, 8}, {8, 8}, {16, 8}, {24, 12}, {36, 8}, {160, 128}}};
  EXPECT_EQ(launch::source_name(kernel.name), "ns::scale<__half, 8>");
  std::vector<std::string> types;
  for (const launch::ParameterType& type : launch::parameter_types(kernel)) {
    types.push_back((type.number == nullptr ? type.base : std::string(type.number->name)) + "x" +
                    std::to_string(type.components) + std::string(type.pointers, '*'));
  }
  EXPECT_THAT(types, testing::ElementsAre("f16x1*", "f16x1*", "f16x1**", "u32x3", "Pair<int, float>x1",
                                          "CUtensorMap_stx1"));

  const std::vector<std::string> symbols{kernel.name, "_ZN2ns5scaleIfLi4EEEvv", "_Z1fi", "_Z1ff", "upscale"};
  EXPECT_THAT(launch::symbols_named("scale", symbols), testing::ElementsAre(0, 1));
  EXPECT_THAT(launch::symbols_named("scale<float,4>", symbols), testing::ElementsAre(1));
  EXPECT_EQ(launch::readable_name("_Z1ff", symbols), "_Z1ff") << "an overload has no other name of its own";
}

/// Each thread writes its index plus the second argument.
constexpr const char* kCounts = R"(.fasm 1
.target sm_80
.kernel count
.parameter 0 8
.parameter 8 4
  S2R R0, SR_TID.X
  MOV R1, 0x4
  IMAD.WIDE R2, R0, R1, c[0x0][0x160]
  IADD3 R0, R0, c[0x0][0x168], RZ
  STG.E [R2.64], R0
  EXIT
.end
)";

constexpr const char* kReference = R"(kernel = "count.fasm"
grid = [1]
block = [4]
args = [{ buffer = "y" }, { i32 = 5 }]
buffers.y = { dtype = "i32", shape = [4] }
)";

class References : public WithFolder {
 protected:
  void SetUp() override {
    put("count.fasm", kCounts);
    put("théirs 1.toml", kReference);
  }

  launch::Launch ours(const std::string& keys) {
    return launch::read_launch(put("ours.toml", "base = 'théirs 1.toml'\n" + keys));
  }

  static launch::Comparison outcome(launch::Launch launch) {
    const auto load = [](const launch::Launch& each) { return isa::read_listing(each.kernel); };
    launch::run_references(launch, load);
    exec::Grid grid = launch::build_grid(launch, load(launch));
    exec::run_functional(grid);
    return launch::compare_outputs(launch, grid.memory).at(0);
  }
};

TEST_F(References, GiveTheirBuffersAfterTheyHaveRun) {
  const std::string expect = "buffers.y.expect.launch = 'théirs 1.toml'\n";
  const std::string one_more = "args = [{ buffer = 'y' }, { i32 = 6 }]\n";
  EXPECT_TRUE(outcome(ours(expect)).bit_exact);
  const launch::Comparison wrong = outcome(ours(expect + one_more));
  EXPECT_EQ(wrong.mismatches, 4);
  EXPECT_EQ(wrong.first.value_or(launch::Difference{}).want, 5);
  EXPECT_EQ(outcome(ours(expect + one_more + "buffers.y.expect.atol = 1")).mismatches, 0);
  EXPECT_TRUE(
      outcome(ours("args = [{ buffer = 'z' }, { i32 = 5 }]\n[buffers.z]\ndtype = 'i32'\nshape = [2, 2]\n"
                   "expect = { launch = 'théirs 1.toml', buffer = 'y' }"))
          .bit_exact);
}

TEST_F(References, CountAsInputsWithAllTheirFiles) {
  put("other.fasm", kCounts);
  put("base.toml", kReference);
  put("other.toml", "base = 'base.toml'\nkernel = 'other.fasm'");
  EXPECT_THAT(launch::input_files(ours("buffers.y.expect.launch = 'other.toml'")),
              testing::IsSupersetOf({path("ours.toml"), path("théirs 1.toml"), path("count.fasm"),
                                     path("other.toml"), path("base.toml"), path("other.fasm")}));
}

TEST_F(References, NameEachMistake) {
  put("back.toml", "base = 'ours.toml'");
  put("unfit.toml", replaced(kReference, ", { i32 = 5 }", ""));
  for (int i = 0; i < 16; ++i) {
    put(std::to_string(i) + ".toml",
        "base = 'théirs 1.toml'\nbuffers.y.expect.launch = '" + std::to_string(i + 1) + ".toml'");
  }
  put("16.toml", kReference);
  EXPECT_NO_THROW(ours("buffers.y.expect.launch = '1.toml'"));
  for (const auto& mistake : Mistakes{
           {"expect.launch = './ours.toml'", "ours.toml:2: error: buffers.y.expect.launch makes a cycle"},
           {"expect.launch = 'back.toml'", "ours.toml -> " + path("back.toml") + " -> "},
           {"expect.launch = '0.toml'", "makes more than 16 launches"},
           {"expect.launch = 'unfit.toml'",
            "which gives the expected output, does not run\n  " + path("unfit.toml:4")},
           {"expect = { launch = '16.toml', buffer = 'yy' }", "needs a buffer 'yy' of"},
           {"expect.launch = '16.toml'\nbuffers.y.dtype = 'f32'", "compares f32 [4] with i32 [4]"},
           {"expect.launch = '16.toml'\nbuffers.y.shape = [5]", "compares i32 [5] with i32 [4]"},
           {"expect = { launch = '16.toml', file = '16.toml' }", "has both 'file' and 'launch'"},
           {"expect = { lanch = '16.toml' }", "did you mean 'launch'?"},
           {"expect = { atol = 1 }", "needs 'file' or 'launch'"}}) {
    EXPECT_TRUE(refuses([&] { outcome(ours("buffers.y." + mistake.first)); }, mistake.second));
  }
  EXPECT_TRUE(refuses([&] { ours("grid = [2147483647, 3]"); }, "CTAs, and the limit is 4294967296"));
}

}  // namespace
}  // namespace fiber::test
