// CUDA-native kernels for phases_test.cpp, which has what each must compute. All take 8192 inputs and
// outputs, and start with 64 threads.
#include <fiber.cuh>

using fiber::id;
using fiber::setfibernum;

// A loaded scalar, a flag and a pointer made from them reach the fibers that are woken.
extern "C" __global__ void common_values(const unsigned* in, unsigned* out, unsigned rounds) {
  const unsigned scale = in[rounds];
  const bool odd = in[1] % 2 != 0;
  const unsigned* from = in + in[2] % 64;
  out[threadIdx.x] = odd ? scale : *from;
  setfibernum(4096);
  out[id()] += odd ? from[id()] * scale : from[id()] + scale;
}

// The counter of a loop round two changes, and a pointer that it steps.
extern "C" __global__ void up_and_down(const unsigned* __restrict__ in, unsigned* out, unsigned rounds) {
  __shared__ unsigned table[64];
  for (unsigned round = 0; round < rounds / 4; ++round, in += 100) {
    table[id()] = in[id()] + round;
    setfibernum(1024);
    out[1024 * round + id()] = table[id() % 64] * in[3 * id()] + __shfl_xor_sync(~0U, in[id()], 1);
    setfibernum(64);
  }
}

// One change in a loop that ends when the fibers agree that it should.
extern "C" __global__ void until_done(const unsigned*, unsigned* out, unsigned rounds) {
  unsigned step = 1;
  do {
    setfibernum(512);
    out[id()] += step * id();
    step = step * 3 + 1;
  } while (__syncthreads_or(out[id()] < 100 * rounds && id() == 3));
}

// Each thread's own values outlast a phase with more fibers, and one in which it is parked.
extern "C" __global__ void __launch_bounds__(64)
    own_values(const unsigned* in, unsigned* out, unsigned rounds) {
  const unsigned thread = threadIdx.x;
  const unsigned a = in[thread];
  const unsigned b = in[a % 512];
  const bool small = b % 4 == 0;
  if (small) out[7000 + thread] = a;
  setfibernum(2048);
  out[64 + id()] = in[id()] + (id() < 64 ? a : rounds);
  setfibernum(32);
  out[4096 + id()] = b;
  setfibernum(64);
  out[thread] = small ? a * b : a - b;
}

// Accumulators of a small phase wait while a large one fills a table for them.
extern "C" __global__ void accumulators(const unsigned* in, unsigned* out, unsigned rounds) {
  __shared__ unsigned table[2048];
  unsigned sums[16] = {};
  setfibernum(128);
  for (unsigned round = 0; round < rounds / 8; ++round) {
    setfibernum(2048);
    table[id()] = in[id() + round] >> round;
    setfibernum(128);
#pragma unroll
    for (unsigned i = 0; i < 16; ++i) sums[i] = sums[i] * 5 + table[128 * i + id()];
  }
#pragma unroll
  for (unsigned i = 0; i < 16; ++i) out[128 * i + id()] = sums[i];
}

// All the registers are in windows, so the small phase's values wait in shared memory.
extern "C" __global__ void no_spare_registers(const unsigned* in, unsigned* out, unsigned rounds) {
  setfibernum(96);
  const unsigned mine = in[in[id()] % 8192];
  setfibernum(8192);
  out[id()] = in[id()] * rounds + in[8191 - id()];
  setfibernum(96);
  out[id()] ^= mine;
}

// Fibers that have returned come back, with ids that nvcc had ruled out.
extern "C" __global__ void early_exit(const unsigned* in, unsigned* out, unsigned rounds) {
  const unsigned first = in[0];
  setfibernum(256);
  if (id() >= 100) return;
  out[id()] = first;
  setfibernum(512);
  if (id() < 300) out[id()] += id() / 128 + rounds + first;
}

// Read-only loads that nvcc would like to share between phases, or to hoist into a larger one.
extern "C" __global__ void read_only(const unsigned* __restrict__ in, unsigned* __restrict__ out,
                                     unsigned rounds) {
  out[id()] = in[id()];
  setfibernum(4096);
  out[id()] += in[id()] / (rounds + id());
  setfibernum(32);
  out[4096 + id()] = in[256 * id()];
}

// ptxas unrolls this, and starts its loads all at once. 256 wefts leave each 8 registers.
extern "C" __global__ void hoisted_loads(const unsigned* __restrict__ in, unsigned* out, unsigned rounds) {
  setfibernum(8192);
  unsigned hash = rounds;
#pragma unroll
  for (unsigned i = 0; i < 12; ++i) hash = hash * 33 + in[(id() * (2 * i + 1) + i) % 8192];
  out[id()] = hash;
}

// nvcc unrolls this loop, and gives each copy counters of its own.
extern "C" __global__ void many_counters(const unsigned* __restrict__ in, unsigned* out, unsigned rounds) {
  setfibernum(8192);
  unsigned sum = 0;
  for (unsigned i = 0; i < rounds / 4; ++i) sum += in[(id() + 77 * i) % 8192] * (i + blockIdx.x);
  out[id()] = sum;
}

// A loop with a run-time count, shared memory, barriers and shuffles, past 2048 fibers.
extern "C" __global__ void reduction(const unsigned* in, unsigned* out, unsigned rounds) {
  __shared__ unsigned partial[160];
  setfibernum(5120);
  unsigned sum = 0;
  for (unsigned i = id(); i < 350 * rounds; i += 1024) sum += in[i];
  for (unsigned step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (id() % 32 == 0) partial[id() / 32] = sum;
  __syncthreads();
  out[id()] = partial[(id() / 32 + 1) % 160] - sum;
}

// A change under a condition, and code that both counts of fibers run.
extern "C" __global__ void maybe_more(const unsigned* in, unsigned* out, unsigned rounds) {
  const unsigned bias = in[5];
  if (rounds > 4) setfibernum(1024);
  if (rounds > 100) setfibernum(96);
  for (unsigned i = id(); i < 3000; i += fiber::count()) out[i] = in[i] + bias + fiber::count();
}

// A local array, in a phase whose fibers were woken.
extern "C" __global__ void local_array(const unsigned* in, unsigned* out, unsigned rounds) {
  setfibernum(1280);
  unsigned counts[16] = {};
  for (unsigned i = 0; i < rounds / 4; ++i) ++counts[in[id() + i] % 16];
  out[id()] = counts[in[id()] % 16];
}

// ptxas turns one side of this branch into guards, its setfibernum included.
extern "C" __global__ void either_count(const unsigned* __restrict__ in, unsigned* out, unsigned rounds) {
  unsigned long long state = in[0];
  for (unsigned round = 0; round < rounds / 4; ++round) {
    if (in[round] % 2 != 0) {
      setfibernum(256);
      out[id()] += state >> 7;
    } else {
      setfibernum(3072);
      out[id()] += state >> 9;
      __syncthreads();
      out[4096 + id()] += 1;
    }
    state = state * 1234567 + in[round + 1];
  }
}
