// C = A * B for one 256 x 128 tile of C, in FP16 with mma.sync. B is stored by columns.
//
// Eight wefts, two in each subpartition, multiply 32 rows each by all of B. On an ordinary GPU each would
// load B's fragments for itself. Here four loaders put them in the pool once, a quarter in each subpartition,
// and the multipliers' instructions name those registers.
#include <cuda_fp16.h>

#include <fiber.cuh>

#ifndef K
#define K 640
#endif

constexpr int kMultipliers = 8, kLoaders = 4;
constexpr int kFragments = 2, kTiles = 16;  // a multiplier has so many times 16 rows, and 8 columns
constexpr int kM = kMultipliers * kFragments * 16, kN = kTiles * 8;
constexpr int kSlots = 2, kSlotK = 64, kPairs = kSlotK / 32;  // of steps: one mma.sync takes 16 of K
constexpr int kLoaderTiles = kTiles / kLoaders;
static_assert(K % kSlotK == 0 && kLoaderTiles == 4);

// A slot holds B's fragments, two steps to an element, and stands for a stage in shared memory too.
using Ring = fiber::channel<uint4[kLoaderTiles][kPairs], kSlots, fiber::writers<kLoaders>,
                            fiber::readers<kMultipliers>>;

// A stage has the rows of A and then the columns of B, padded against bank conflicts.
using Row = half[kSlotK + 8];
using Stage = Row[kM + kN];

template <int kRows>
__device__ __forceinline__ void start_copy(Row* to, const half* from) {
  const unsigned row = fiber::lane() / 8, k = fiber::lane() % 8 * 8;
#pragma unroll
  for (int i = 0; i < kRows; i += 4) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"l"(__cvta_generic_to_shared(&to[row + i][k])),
                 "l"(from + (row * K + k) + i * K)
                 : "memory");
  }
}

__device__ __forceinline__ uint4 ldmatrix(const half* row) {
  uint4 x;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
               : "l"(__cvta_generic_to_shared(row))
               : "memory");
  return x;
}

__device__ __forceinline__ void mma(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

__device__ __forceinline__ void load(const Ring& ring, Stage* stages, unsigned loader, const half* a,
                                     const half* b) {
  const unsigned lane = fiber::lane(), row = loader * (kM / kLoaders), column = loader * (kN / kLoaders);
  auto out = ring.writer(loader);
#pragma unroll kSlots
  for (unsigned k = 0; k < K; k += kSlotK) {
    Stage& stage = stages[out.next_slot()];
    const auto mine = out.acquire();
    start_copy<kN / kLoaders>(&stage[kM + column], b + column * K + k);
    start_copy<kM / kLoaders>(&stage[row], a + row * K + k);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncwarp();
    // The four tiles are interleaved, so that a lane ends up with eight adjacent elements of C.
#pragma unroll
    for (int j = 0; j < kLoaderTiles; ++j) {
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair)
        mine[j][pair] =
            ldmatrix(&stage[kM + column + lane % 8 / 2 * 8 + 2 * j + lane % 2][32 * pair + lane / 8 * 8]);
    }
    out.publish();
  }
}

__device__ __forceinline__ void store(const float (&sums)[kFragments][kTiles][4], half* c) {
  const unsigned lane = fiber::lane();
#pragma unroll
  for (int eighth = 0; eighth < 2 * kFragments; ++eighth) {
#pragma unroll
    for (int first = 0; first < kTiles; first += 4) {
      alignas(16) half2 eight[4];
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const float* two = &sums[eighth / 2][first + j][eighth % 2 * 2];
        eight[j] = __floats2half2_rn(two[0], two[1]);
      }
      *reinterpret_cast<uint4*>(c + (8 * eighth + lane / 4) * kN + 8 * (first + lane % 4)) =
          *reinterpret_cast<uint4*>(eight);
    }
  }
}

__device__ __forceinline__ void multiply(const Ring& ring, const Stage* stages, unsigned multiplier,
                                         half* c) {
  const unsigned lane = fiber::lane(), row = multiplier * kFragments * 16;
  float sums[kFragments][kTiles][4] = {};
  auto in = ring.reader(multiplier);
#pragma unroll kSlots
  for (unsigned k = 0; k < K; k += kSlotK) {
    const Stage& stage = stages[in.next_slot()];
    const auto b = in.acquire();
    uint4 a[kFragments][2 * kPairs];
#pragma unroll
    for (int step = 0; step < 2 * kPairs; ++step) {
#pragma unroll
      for (int i = 0; i < kFragments; ++i)
        a[i][step] = ldmatrix(&stage[row + 16 * i + lane % 16][16 * step + lane / 16 * 8]);
    }
    // The compiler reorders these, so that each fragment of B crosses to this subpartition once.
#pragma unroll
    for (int i = 0; i < kFragments; ++i) {
#pragma unroll
      for (int j = 0; j < kTiles; ++j) {
#pragma unroll
        for (int pair = 0; pair < kPairs; ++pair) {
          const uint4 both = b[j / kLoaderTiles][j % kLoaderTiles][pair];
          mma(sums[i][j], a[i][2 * pair], both.x, both.y);
          mma(sums[i][j], a[i][2 * pair + 1], both.z, both.w);
        }
      }
    }
    in.release();
  }
  store(sums, c + row * kN);
}

extern "C" __global__ void shared_b(const half* a, const half* b, half* c) {
  extern __shared__ __align__(16) Stage stages[];
  const Ring ring;
  fiber::setfibernum<32 * (kMultipliers + kLoaders)>();
  fiber::role<kMultipliers, kLoaders>([&](unsigned loader) { load(ring, stages, loader, a, b); });
  fiber::role<0, kMultipliers>([&](unsigned multiplier) { multiply(ring, stages, multiplier, c); });
}
