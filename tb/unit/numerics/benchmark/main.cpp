// Prints the host time of one warp-wide operation, as the best of several rounds.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "models/numerics/mufu.hpp"
#include "models/numerics/vector.hpp"
#include "tb/unit/numerics/samples.hpp"

namespace fiber::numerics {
namespace {

template <class Operation>
void measure(const char* name, Operation operation) {
  constexpr int kCalls = 200;
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int round = 0; round < 100; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) operation();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  fmt::print("{:<28}{:8.0f} ns\n", name, best.count() / kCalls);
}

void measure_all() {
  const MmaShape shape;
  MmaFragments tile = Samples(1).fragments(shape, 0);
  const MmaOperands operands = tile.operands();
  Lanes result;
  measure("fma_f32", [&] { fma_f32(result, tile.c[0], tile.c[1], tile.c[2]); });
  measure("fma_f16x2", [&] { fma_f16x2(result, tile.a[0], tile.a[1], tile.a[2]); });
  measure("mufu ex2", [&] { mufu(Mufu::kEx2, result, tile.c[0]); });
  measure("mma m16n8k16, A100", [&] { mma(kA100Tensor, shape, operands); });
  measure("mma m16n8k16, H100", [&] { mma(kH100Tensor, shape, operands); });
  measure("scalar_mma m16n8k16, H100", [&] { scalar_mma(kH100Tensor, shape, operands); });
}

}  // namespace
}  // namespace fiber::numerics

int main() { fiber::numerics::measure_all(); }
