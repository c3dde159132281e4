// C = A W on Hopper, with A in f16 and W in int8 (128 rows, 128 columns).
//
// One warpgroup turns W into f16, straight into shared registers, and two more multiply by it there: each
// tile is read once for a warpgroup's four tensor cores, and never passes through shared memory. TMA brings
// A.
#include <cuda_fp16.h>

#include <fiber.cuh>
#include <fiber/wgmma.cuh>

namespace wgmma = fiber::wgmma;

constexpr unsigned kRows = 128, kColumns = 128;
constexpr unsigned kSteps = 4;  // of 16 along k, in a slot
constexpr unsigned kSlots = 4, kMultipliers = 8;
constexpr unsigned kStepBytes = kRows * 16 * sizeof(half);

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// Has TMA copy global memory, and complete the mbarrier's phase.
__device__ void start_copy(void* to, const void* from, unsigned bytes, uint64_t& done) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&done))
      : "memory");
}

__device__ void wait_for_copy(uint64_t& done, unsigned parity) {
  asm volatile(
      "{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1; @!over bra again; "
      "}" ::"r"(shared_address(&done)),
      "r"(parity)
      : "memory");
}

/// Four weights, stored with 128 added, as a B fragment. A byte under the exponent of 1024 counts in ones.
__device__ uint2 dequantised(unsigned bytes) {
  const auto pair = [&](unsigned selector) {
    const unsigned bits = __byte_perm(bytes, 0x64646464, selector);
    const half2 weights = reinterpret_cast<const half2&>(bits) - __float2half2_rn(1024 + 128);
    return reinterpret_cast<const unsigned&>(weights);
  };
  return {pair(0x4140), pair(0x4342)};
}

// a is [k / 16][row / 8][2][8 rows][8], which is wgmma's core matrices. w is [k / 16][column / 32][lane][4]
// words, each the bytes of that lane's fragment for 8 columns. `rounds` is even.
extern "C" __global__ void shared_b_wgmma(const char* a, const uint4* w, float2* c, unsigned rounds) {
  extern __shared__ __align__(128) char a_slots[][kSteps * kStepBytes];
  __shared__ uint64_t a_copied[kSlots];
  fiber::channel<uint2[kColumns / 8], kSlots, fiber::writers<kSteps>, fiber::readers<kMultipliers>> tiles;

  if (threadIdx.x < kSlots) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(&a_copied[threadIdx.x])));
    wgmma::fence_shared();
  }
  fiber::setfibernum<32 * (kMultipliers + kSteps)>();

  // Each of these wefts makes one step's tile, which so lies in that weft's subpartition.
  fiber::role<kMultipliers, kSteps>([&](unsigned step) {
    auto out = tiles.writer(step);
    const auto load = [&](unsigned round, unsigned j) {
      return w[((min(round, rounds - 1) * kSteps + step) * kColumns / 32 + j) * 32 + fiber::lane()];
    };
    uint4 packed[2][kColumns / 32];  // two rounds ahead, to hide the loads
#pragma unroll
    for (unsigned j = 0; j < kColumns / 32; ++j) packed[0][j] = load(0, j), packed[1][j] = load(1, j);
    const auto make_tile = [&](unsigned round, uint4* words) {
      auto tile = out.acquire();
      // The products that read this slot's B are over, and they read its A too.
      if (step == 0 && fiber::lane() == 0) {
        const unsigned slot = round % kSlots, bytes = sizeof a_slots[0];
        start_copy(a_slots[slot], a + round * bytes, bytes, a_copied[slot]);
      }
#pragma unroll
      for (unsigned j = 0; j < kColumns / 32; ++j) {
        tile[4 * j] = dequantised(words[j].x);
        tile[4 * j + 1] = dequantised(words[j].y);
        tile[4 * j + 2] = dequantised(words[j].z);
        tile[4 * j + 3] = dequantised(words[j].w);
        words[j] = load(round + 2, j);
      }
      out.publish();
    };
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round += 2) {
      make_tile(round, packed[0]);
      make_tile(round + 1, packed[1]);
    }
  });

  fiber::role<0, kMultipliers>([&](unsigned weft) {
    auto in = tiles.reader(weft);
    float d[kColumns / 2] = {};
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
      const wgmma::descriptor rows(a_slots[round % kSlots] + weft / 4 * kStepBytes / 2, 128, 256);
      auto tile = in.acquire();
      wait_for_copy(a_copied[round % kSlots], round / kSlots % 2);
      wgmma::fence(d);
#pragma unroll
      for (unsigned step = 0; step < kSteps; ++step) {
        wgmma::multiply<wgmma::f16>(d, rows.advanced(step * kStepBytes), tile[step]);
      }
      wgmma::commit();
      in.release(fiber::after_wgmma);  // the weft does not wait for it
    }
    wgmma::wait<0>(d);

    float2* corner = c + (16 * weft + fiber::lane() / 4) * kColumns / 2 + fiber::lane() % 4;
#pragma unroll
    for (unsigned j = 0; j < kColumns / 8; ++j) {
      corner[4 * j] = {d[4 * j], d[4 * j + 1]};
      corner[4 * j + 8 * kColumns / 2] = {d[4 * j + 2], d[4 * j + 3]};
    }
  });
}
