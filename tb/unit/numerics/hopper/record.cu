// Prints results.txt: a line for each PTX instruction, with the GPU's results for the operands of
// samples.hpp.
//   nvcc -std=c++20 --extended-lambda -arch=sm_90 -I. tb/unit/numerics/hopper/record.cu -o record && ./record
//   256 16
// The arguments are the samples for each scalar instruction and the tiles for each mma.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tb/unit/numerics/samples.hpp"

using namespace fiber::numerics;

// Inline PTX has to be a string literal, so the tables below are macros.
#define SCALAR(name, out, in, sources)                                                  \
  record_scalar(name, samples, [] __device__(const Bits* x) {                           \
    Bits result;                                                                        \
    asm("{.reg .b" #in " a, b, c; .reg .b" #out " d; cvt.u" #in ".u64 a, %1; cvt.u" #in \
        ".u64 b, %2;"                                                                   \
        "cvt.u" #in ".u64 c, %3;" name " d, " sources "; cvt.u64.u" #out " %0, d;}"     \
        : "=l"(result)                                                                  \
        : "l"(x[0]), "l"(x[1]), "l"(x[2]));                                             \
    return result;                                                                      \
  })
#define ROUNDED(head, tail, ...)        \
  SCALAR(head ".rn" tail, __VA_ARGS__); \
  SCALAR(head ".rm" tail, __VA_ARGS__); \
  SCALAR(head ".rp" tail, __VA_ARGS__); \
  SCALAR(head ".rz" tail, __VA_ARGS__)
#define MMA(name, shape, operands)                                                  \
  record_mma(name, shape, tiles, [] __device__(const unsigned* x, unsigned* d) {    \
    asm("mma.sync.aligned." name " " operands ";"                                   \
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                            \
        : "r"(x[0]), "r"(x[32]), "r"(x[64]), "r"(x[96]), "r"(x[128]), "r"(x[160])); \
  })

template <class T>
T* allocate(unsigned count) {
  T* memory = nullptr;
  if (cudaMallocHost(&memory, count * sizeof(T)) != cudaSuccess) std::abort();
  return memory;
}

template <class Operation>
__global__ void run_scalar(Bits* x, Operation operation) {
  x[3 * blockIdx.x] = operation(x + 3 * blockIdx.x);
}

/// D replaces C.
template <class Operation>
__global__ void run_mma(MmaFragments* tiles, Operation operation) {
  unsigned* x = reinterpret_cast<unsigned*>(tiles + blockIdx.x) + threadIdx.x;
  unsigned d[4] = {x[192], x[224], x[256], x[288]};
  operation(x, d);
  for (int i = 0; i < 4; ++i) x[192 + 32 * i] = d[i];
}

template <class Operation>
void record_scalar(const std::string& name, unsigned count, Operation operation) {
  Samples samples(1);
  Bits* x = allocate<Bits>(3 * count);
  for (unsigned i = 0; i < 3 * count; ++i) x[i] = samples.any(format_named(name.substr(name.rfind('.') + 1)));
  run_scalar<<<count, 1>>>(x, operation);
  if (cudaDeviceSynchronize() != cudaSuccess) std::abort();
  std::printf("%s", name.c_str());
  for (unsigned i = 0; i < count; ++i) std::printf(" %lx", x[3 * i]);
  std::printf("\n");
  cudaFreeHost(x);
}

template <class Operation>
void record_mma(const char* name, MmaShape shape, unsigned count, Operation operation) {
  Samples samples(1);
  MmaFragments* tiles = allocate<MmaFragments>(count);
  for (unsigned i = 0; i < count; ++i) tiles[i] = samples.fragments(shape, i);
  run_mma<<<count, 32>>>(tiles, operation);
  if (cudaDeviceSynchronize() != cudaSuccess) std::abort();
  std::printf("mma.%s", name);
  for (unsigned i = 0; i < count; ++i) {
    for (unsigned r = 0; r < shape.accumulator_registers(); ++r) {
      for (unsigned lane : tiles[i].c[r]) std::printf(" %x", lane);
    }
  }
  std::printf("\n");
  cudaFreeHost(tiles);
}

void record_arithmetic(unsigned samples) {
  ROUNDED("add", ".f32", 32, 32, "a, b");
  ROUNDED("mul", ".f32", 32, 32, "a, b");
  ROUNDED("fma", ".f32", 32, 32, "a, b, c");
  ROUNDED("add", ".f64", 64, 64, "a, b");
  ROUNDED("mul", ".f64", 64, 64, "a, b");
  ROUNDED("fma", ".f64", 64, 64, "a, b, c");
  SCALAR("add.rn.ftz.f32", 32, 32, "a, b");
  SCALAR("add.rn.f16", 16, 16, "a, b");
  SCALAR("add.rn.bf16", 16, 16, "a, b");
  SCALAR("mul.rn.ftz.f32", 32, 32, "a, b");
  SCALAR("mul.rn.f16", 16, 16, "a, b");
  SCALAR("mul.rn.bf16", 16, 16, "a, b");
  SCALAR("fma.rn.ftz.f32", 32, 32, "a, b, c");
  SCALAR("fma.rn.f16", 16, 16, "a, b, c");
  SCALAR("fma.rn.bf16", 16, 16, "a, b, c");
  SCALAR("fma.rn.sat.f32", 32, 32, "a, b, c");
  SCALAR("fma.rn.ftz.f16", 16, 16, "a, b, c");
  SCALAR("fma.rn.sat.f16", 16, 16, "a, b, c");
  SCALAR("fma.rn.relu.f16", 16, 16, "a, b, c");
  SCALAR("min.f32", 32, 32, "a, b");
  SCALAR("min.f16", 16, 16, "a, b");
  SCALAR("max.f32", 32, 32, "a, b");
  SCALAR("max.f16", 16, 16, "a, b");
}

void record_conversions(unsigned samples) {
  ROUNDED("cvt", ".f16.f32", 16, 32, "a");
  ROUNDED("cvt", ".bf16.f32", 16, 32, "a");
  ROUNDED("cvt", ".f32.f64", 32, 64, "a");
  SCALAR("cvt.rn.f16.f64", 16, 64, "a");
  SCALAR("cvt.rn.bf16.f64", 16, 64, "a");
  SCALAR("cvt.f32.f16", 32, 16, "a");
  SCALAR("cvt.f64.f32", 64, 32, "a");
  SCALAR("cvt.f64.f16", 64, 16, "a");
  SCALAR("cvt.rn.tf32.f32", 32, 32, "a");
  SCALAR("cvt.rz.tf32.f32", 32, 32, "a");
  SCALAR("cvt.rn.satfinite.f16.f32", 16, 32, "a");
  SCALAR("cvt.rn.relu.f16.f32", 16, 32, "a");
  SCALAR("cvt.rn.f16x2.e4m3x2", 32, 16, "a");
  SCALAR("cvt.rn.f16x2.e5m2x2", 32, 16, "a");
  SCALAR("cvt.rn.f16x2.f32", 32, 32, "a, b");
  SCALAR("cvt.rn.bf16x2.f32", 32, 32, "a, b");
  SCALAR("cvt.rn.satfinite.e4m3x2.f32", 16, 32, "a, b");
  SCALAR("cvt.rn.satfinite.e5m2x2.f32", 16, 32, "a, b");
  SCALAR("cvt.rni.s32.f32", 32, 32, "a");
  SCALAR("cvt.rmi.s32.f32", 32, 32, "a");
  SCALAR("cvt.rpi.u32.f32", 32, 32, "a");
  SCALAR("cvt.rzi.u32.f32", 32, 32, "a");
  SCALAR("cvt.rni.s16.f32", 16, 32, "a");
  SCALAR("cvt.rzi.u16.f32", 16, 32, "a");
  SCALAR("cvt.rzi.s64.f32", 64, 32, "a");
  SCALAR("cvt.rzi.u64.f32", 64, 32, "a");
  SCALAR("cvt.rni.s32.f64", 32, 64, "a");
  SCALAR("cvt.rzi.u32.f64", 32, 64, "a");
  SCALAR("cvt.rzi.s16.f64", 16, 64, "a");
  SCALAR("cvt.rmi.s64.f64", 64, 64, "a");
  SCALAR("cvt.rpi.u64.f64", 64, 64, "a");
  SCALAR("cvt.rni.s32.f16", 32, 16, "a");
  SCALAR("cvt.rzi.s64.f16", 64, 16, "a");
  SCALAR("cvt.rni.f32.f32", 32, 32, "a");
  SCALAR("cvt.rmi.f32.f32", 32, 32, "a");
  SCALAR("cvt.rpi.f16.f16", 16, 16, "a");
  SCALAR("cvt.rzi.f64.f64", 64, 64, "a");
  SCALAR("cvt.rn.f32.s32", 32, 32, "a");
  SCALAR("cvt.rp.f32.u32", 32, 32, "a");
  SCALAR("cvt.rm.f32.s64", 32, 64, "a");
  SCALAR("cvt.rz.f32.u64", 32, 64, "a");
  SCALAR("cvt.rn.f64.s64", 64, 64, "a");
  SCALAR("cvt.rn.f16.s32", 16, 32, "a");
  SCALAR("cvt.rz.f16.u32", 16, 32, "a");
  SCALAR("cvt.rn.f16.s16", 16, 16, "a");
}

void record_mufu(unsigned samples) {
  SCALAR("ex2.approx.ftz.f32", 32, 32, "a");
  SCALAR("lg2.approx.ftz.f32", 32, 32, "a");
  SCALAR("rcp.approx.ftz.f32", 32, 32, "a");
  SCALAR("rsqrt.approx.ftz.f32", 32, 32, "a");
  SCALAR("sqrt.approx.ftz.f32", 32, 32, "a");
  SCALAR("sin.approx.ftz.f32", 32, 32, "a");
  SCALAR("cos.approx.ftz.f32", 32, 32, "a");
  SCALAR("tanh.approx.f32", 32, 32, "a");
  SCALAR("rcp.approx.ftz.f64", 64, 64, "a");
  SCALAR("rsqrt.approx.ftz.f64", 64, 64, "a");
}

void record_tensor(unsigned tiles) {
  MMA("m16n8k16.row.col.f32.f16.f16.f32", (MmaShape{kF16, kF32, 16}),
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}");
  MMA("m16n8k8.row.col.f32.f16.f16.f32", (MmaShape{kF16, kF32, 8}),
      "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3}");
  MMA("m16n8k16.row.col.f16.f16.f16.f16", (MmaShape{kF16, kF16, 16}),
      "{%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1}");
  MMA("m16n8k8.row.col.f16.f16.f16.f16", (MmaShape{kF16, kF16, 8}), "{%0,%1}, {%4,%5}, {%8}, {%0,%1}");
  MMA("m16n8k16.row.col.f32.bf16.bf16.f32", (MmaShape{kBf16, kF32, 16}),
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}");
  MMA("m16n8k8.row.col.f32.bf16.bf16.f32", (MmaShape{kBf16, kF32, 8}),
      "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3}");
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32", (MmaShape{kTf32, kF32, 8}),
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}");
  MMA("m16n8k4.row.col.f32.tf32.tf32.f32", (MmaShape{kTf32, kF32, 4}),
      "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3}");
}

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: record SAMPLES TILES\n", stderr), 2;
  record_arithmetic(std::atoi(argv[1]));
  record_conversions(std::atoi(argv[1]));
  record_mufu(std::atoi(argv[1]));
  record_tensor(std::atoi(argv[2]));
}
