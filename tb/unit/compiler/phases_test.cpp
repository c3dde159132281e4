// CUDA-native kernels, from source to outputs. These need nvcc and nvdisasm.
#include <map>

#include "models/base/files.hpp"
#include "tb/program/program.hpp"
#include "tb/unit/compiler/support.hpp"
#include "tools/compiler/compile.hpp"
#include "tools/toolchain/folders.hpp"

namespace fiber::compiler {
namespace phases_test {

using testing::HasSubstr;
using Values = std::vector<std::uint32_t>;

constexpr unsigned kValues = 8192;
constexpr unsigned kCount = 23;  ///< the kernels' `rounds`

/// What kernels/phases.cu leaves in `out[i]`.
using Reference = std::uint32_t (*)(const Values& in, unsigned i);

std::uint32_t common_values(const Values& in, unsigned i) {
  const bool odd = in[1] % 2 != 0;
  const std::uint32_t* from = &in[in[2] % 64];
  if (i >= 4096) return 0;
  const std::uint32_t first = odd ? in[kCount] : *from;
  return (i < 64 ? first : 0) + (odd ? from[i] * in[kCount] : from[i] + in[kCount]);
}

std::uint32_t up_and_down(const Values& in, unsigned i) {
  const std::size_t round = i / 1024;
  const std::size_t id = i % 1024;
  const std::uint32_t* from = &in[100 * round];
  return round < kCount / 4 ? (from[id % 64] + i / 1024) * from[3 * id] + from[id ^ 1] : 0;
}

std::uint32_t until_done(const Values&, unsigned i) {
  unsigned total = 0;
  for (unsigned step = 1; 3 * total < 100 * kCount; step = step * 3 + 1) total += step;
  return i < 512 ? total * i : 0;
}

std::uint32_t own_values(const Values& in, unsigned i) {
  const auto b = [&](unsigned thread) { return in[in[thread] % 512]; };
  if (i < 64) return b(i) % 4 == 0 ? in[i] * b(i) : in[i] - b(i);
  if (i < 64 + 2048) return in[i - 64] + (i < 128 ? in[i - 64] : kCount);
  if (i - 4096 < 32) return b(i - 4096);
  return i - 7000 < 64 && b(i - 7000) % 4 == 0 ? in[i - 7000] : 0;
}

std::uint32_t accumulators(const Values& in, unsigned i) {
  std::uint32_t sum = 0;
  for (unsigned round = 0; round < kCount / 8 && i < 2048; ++round) sum = sum * 5 + (in[i + round] >> round);
  return sum;
}

std::uint32_t no_spare_registers(const Values& in, unsigned i) {
  return (in[i] * kCount + in[8191 - i]) ^ (i < 96 ? in[in[i] % kValues] : 0);
}

std::uint32_t early_exit(const Values& in, unsigned i) {
  return (i < 100 ? in[0] : 0) + (i < 300 ? i / 128 + kCount + in[0] : 0);
}

std::uint32_t read_only(const Values& in, unsigned i) {
  if (i < 4096) return (i < 64 ? in[i] : 0) + in[i] / (kCount + i);
  return i < 4096 + 32 ? in[std::size_t{256} * (i - 4096)] : 0;
}

std::uint32_t hoisted_loads(const Values& in, unsigned i) {
  std::uint32_t hash = kCount;
  for (unsigned k = 0; k < 12; ++k) hash = hash * 33 + in[(i * (2 * k + 1) + k) % kValues];
  return hash;
}

std::uint32_t many_counters(const Values& in, unsigned i) {
  std::uint32_t sum = 0;
  for (unsigned k = 0; k < kCount / 4; ++k) sum += in[(i + 77 * k) % kValues] * k;
  return sum;
}

std::uint32_t reduction(const Values& in, unsigned i) {
  const auto sum_of = [&](unsigned weft) {
    std::uint32_t sum = 0;
    for (unsigned lane = 0; lane < 32; ++lane) {
      for (unsigned k = 32 * weft + lane; k < 350 * kCount; k += 1024) sum += in[k];
    }
    return sum;
  };
  return i < 5120 ? sum_of((i / 32 + 1) % 160) - sum_of(i / 32) : 0;
}

std::uint32_t maybe_more(const Values& in, unsigned i) { return i < 3000 ? in[i] + in[5] + 1024 : 0; }

std::uint32_t local_array(const Values& in, unsigned i) {
  unsigned count = 0;
  for (unsigned k = 0; k < kCount / 4 && i < 1280; ++k) count += in[i + k] % 16 == in[i] % 16 ? 1 : 0;
  return count;
}

std::uint32_t either_count(const Values& in, unsigned i) {
  std::uint64_t state = in[0];
  std::uint64_t sum = 0;
  for (unsigned round = 0; round < kCount / 4; state = state * 1234567 + in[++round]) {
    if (in[round] % 2 != 0) {
      sum += i < 256 ? state >> 7 : 0;
    } else {
      sum += (i < 3072 ? state >> 9 : 0) + (i - 4096 < 3072 ? 1 : 0);
    }
  }
  return static_cast<std::uint32_t>(sum);
}

const std::map<std::string, Reference> kReferences{
    {"common_values", common_values}, {"up_and_down", up_and_down},
    {"until_done", until_done},       {"own_values", own_values},
    {"accumulators", accumulators},   {"no_spare_registers", no_spare_registers},
    {"early_exit", early_exit},       {"read_only", read_only},
    {"hoisted_loads", hoisted_loads}, {"reduction", reduction},
    {"maybe_more", maybe_more},       {"local_array", local_array},
    {"either_count", either_count},   {"many_counters", many_counters}};

class CudaNative : public testing::TestWithParam<isa::Architecture> {
 protected:
  void SetUp() override {
    if (!toolchain::find_cuda_tool("nvcc") || !toolchain::find_cuda_tool("nvdisasm"))
      GTEST_SKIP() << "needs nvcc and nvdisasm";
  }

  [[nodiscard]] toolchain::ProcessResult run(const std::string& kernel, unsigned threads) const {
    write_file(folder_.path("launch.toml"),
               "kernel = 'k.fasm'\nentry = '" + kernel + "'\ngrid = [1]\nblock = [" +
                   std::to_string(threads) +
                   "]\nargs = [{buffer = 'in'}, {buffer = 'out'}, {u32 = " + std::to_string(kCount) + R"(}]
        buffers.in = {dtype = 'u32', shape = [8192], random = {seed = 1, lo = 0, hi = 4000000000}}
        buffers.out = {dtype = 'u32', shape = [8192]})");
    return test::run_fiber({"run", "launch.toml", "--check", "--save", "."}, folder_.path());
  }

  [[nodiscard]] Values saved(const std::string& buffer) const {
    const std::string file = read_file(folder_.path(buffer + ".npy"));
    Values values(kValues);
    file.copy(reinterpret_cast<char*>(values.data()), sizeof(std::uint32_t) * kValues,
              file.size() - sizeof(std::uint32_t) * kValues);
    return values;
  }

  toolchain::TemporaryFolder folder_;
};

TEST_P(CudaNative, KernelsGiveTheHostsResultsAndPassTheChecks) {
  const Compilation compiled = compile(source_path("tb/unit/compiler/kernels/phases.cu"), {GetParam(), 64});
  write_file(folder_.path("k.fasm"), isa::to_text(compiled.listing));
  ASSERT_EQ(compiled.maps.size(), kReferences.size());
  for (const auto& [kernel, reference] : kReferences) {
    const toolchain::ProcessResult result = run(kernel, 64);
    EXPECT_EQ(result.status, 0) << kernel << "\n" << result.err;
    const Values in = saved("in");
    const Values out = saved("out");
    unsigned i = 0;
    while (i < kValues && out[i] == reference(in, i)) ++i;
    EXPECT_EQ(i, kValues) << kernel << " differs";
  }
  EXPECT_THAT(run("own_values", 32).err, HasSubstr("keeps values of its first 64 threads"));
  EXPECT_THAT(run("own_values", 96).err, HasSubstr("launch bounds allow a block 64 threads"));

  const auto map_of = [&](const char* kernel) {
    return describe(*std::ranges::find(compiled.maps, kernel, &RegisterMap::kernel));
  };
  EXPECT_THAT(map_of("accumulators"), HasSubstr("for wefts 0-3, in registers"));
  EXPECT_THAT(map_of("no_spare_registers"), HasSubstr("for wefts 0-2, in shared memory"));
}

TEST_P(CudaNative, KeepsAValuePastTwoChangesUnderOneCondition) {
  write_file(folder_.path("k.cu"), R"(#include <fiber.cuh>
    __global__ void __launch_bounds__(128) k(const unsigned* in, unsigned* out, unsigned rounds) {
      unsigned own = in[threadIdx.x];
    #pragma unroll 1
      for (unsigned round = 0; round < rounds; ++round) {
        if (in[round] % 2 != 0) {
          fiber::setfibernum(512);
          out[1024 + fiber::id()] = round;
          fiber::setfibernum(128);
        }
        own = own * 3 + in[own % 64];
      }
      out[fiber::id()] = own;
    })");
  EXPECT_THAT(describe(compile(folder_.path("k.cu"), {GetParam(), 64}).maps.front()),
              HasSubstr("for wefts 0-3"));
}

INSTANTIATE_TEST_SUITE_P(Compiler, CudaNative,
                         testing::Values(isa::Architecture::kSm80, isa::Architecture::kSm90a),
                         [](const auto& test) { return std::string(isa::name_of(test.param)); });

}  // namespace phases_test
}  // namespace fiber::compiler
