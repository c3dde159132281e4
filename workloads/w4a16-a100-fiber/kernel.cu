// W4A16 on FIBER: light wefts dequantise into shared registers, which matrix wefts name as HMMA operands.
//
// Each subpartition dequantises 64 columns into its pool. Two matrix wefts read them, each for 32 rows: one
// in that subpartition, and one in its neighbour.
#include <fiber.cuh>

#include "../common/w4a16.cuh"

using namespace w4a16;

// The matrix wefts come after the light ones, which suits scheduler.policy=greedy_youngest too.
constexpr int kLightWefts = 8, kMatrixWefts = 8;
constexpr int kFirstMatrix = kLightWefts, kLoader = kFirstMatrix + kMatrixWefts;

constexpr int kStages = 4;                                  // of X, in shared memory
constexpr int kSlots = 2, kSlotSteps = 2;                   // of B, in the pool
constexpr int kChunks = kSteps / kSlotSteps;                // slots to a group
constexpr int kPoolTiles = kTiles / fiber::kSubpartitions;  // that one subpartition dequantises
constexpr int kLightTiles = kTiles / kLightWefts;           // that one light weft does
constexpr int kReaders = 2, kReaderFragments = kM / 16 / kReaders;
constexpr int kWriters = kLightWefts / fiber::kSubpartitions;  // in one subpartition

struct Pools {
  fiber::pool<uint2, fiber::kSubpartitions, kSlots, kWriters, kLightTiles, kSlotSteps> b;
  /// For a slot of b: between each of its writers and each of its readers.
  fiber::pool<fiber::token, fiber::kSubpartitions, kSlots, kWriters * kReaders> b_tokens;
  /// For a stage of X: between the loader and each matrix weft.
  fiber::pool<fiber::token, kStages, kMatrixWefts> x_tokens;
};

constexpr u32 kBothReaders = 0b11, kAllWriters = 0b0101;

__device__ __forceinline__ u32 stage_of(u32 stages, u32 group) {
  return stages + group % kStages * kStageBytes;
}
__device__ __forceinline__ void load_x(const Pools& pools, u32 stages, const half* x) {
  GroupCopier<32> copier(x, fiber::lane());
  // The matrix wefts load their fragments a slot ahead, and so take one stage more than there are groups.
#pragma unroll 1
  for (u32 group = 0; group <= kGroups; ++group) {
    fiber::take_empty(pools.x_tokens[group % kStages]);
    if (group < kGroups) copier.start_next(stage_of(stages, group));
    commit_copies();
    await_copies<0>();
    fiber::set_full(pools.x_tokens[group % kStages]);
  }
}

__device__ __forceinline__ void dequantise(const Pools& pools, u32 light, const uint4* weights,
                                           const half* scales, const u8* zeros) {
  const u32 home = fiber::subpartition(), writer = light / fiber::kSubpartitions;
  TileReader<kLightTiles> reader(weights, scales, zeros, home * kPoolTiles + writer * kLightTiles,
                                 fiber::lane());
  PackedTiles<kLightTiles> packed = reader.read_next();
// By two, so that the two sets of weights change places without moves.
#pragma unroll 2
  for (u32 group = 0; group < kGroups; ++group) {
    Dequantiser tiles[kLightTiles];
#pragma unroll
    for (int j = 0; j < kLightTiles; ++j) tiles[j] = Dequantiser(packed, j);
    if (group + 1 < kGroups) packed = reader.read_next();
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const auto tokens = pools.b_tokens[home][chunk % kSlots];
      fiber::take_empty(tokens, kBothReaders << kReaders * writer);
#pragma unroll
      for (int i = 0; i < kLightTiles * kSlotSteps; ++i) {
        const int j = i / kSlotSteps, step = i % kSlotSteps;
        pools.b[home][chunk % kSlots][writer][j][step] = tiles[j].fragment(kSlotSteps * chunk + step);
      }
      fiber::set_full(tokens, kBothReaders << kReaders * writer);
    }
  }
}

__device__ __forceinline__ void multiply(const Pools& pools, u32 matrix, u32 stages, half* y) {
  const u32 reader = matrix % kReaders, lane = fiber::lane();
  const u32 source = fiber::subpartition() - reader + matrix / fiber::kSubpartitions;
  const u32 first_row = reader * 16 * kReaderFragments, rows = stages + first_row * kRowBytes;

  Sums<kReaderFragments, kPoolTiles> sums;
  Activations<kReaderFragments> a[2][kSlotSteps];
  const auto load_a = [&](u32 group, int chunk) {
#pragma unroll
    for (int s = 0; s < kSlotSteps; ++s)
      a[chunk % 2][s].load(stage_of(rows, group), kSlotSteps * chunk + s, lane);
  };
  fiber::take_full(pools.x_tokens[0], 1 << matrix);
  load_a(0, 0);
#pragma unroll kStages
  for (u32 group = 0; group < kGroups; ++group) {
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      if (chunk + 1 == kChunks) {
        fiber::set_empty(pools.x_tokens[group % kStages], 1 << matrix);
        fiber::take_full(pools.x_tokens[(group + 1) % kStages], 1 << matrix);
      }
      const auto tokens = pools.b_tokens[source][chunk % kSlots];
      fiber::take_full(tokens, kAllWriters << reader);
      load_a(group + (chunk + 1) / kChunks, (chunk + 1) % kChunks);
#pragma unroll
      for (int i = 0; i < kSlotSteps * kPoolTiles; ++i) {
        const int step = i / kPoolTiles, j = i % kPoolTiles;
        sums.add(a[chunk % 2][step], j,
                 pools.b[source][chunk % kSlots][j / kLightTiles][j % kLightTiles][step]);
      }
      fiber::set_empty(tokens, kAllWriters << reader);
    }
  }
  sums.store(y + (first_row * kN + 8 * kPoolTiles * source), lane);
}

extern "C" __global__ void w4a16_gemm(const half* __restrict__ x, const uint4* __restrict__ weights,
                                      const half* __restrict__ scales, const u8* __restrict__ zeros,
                                      half* __restrict__ y) {
  extern __shared__ __align__(128) u8 shared[];
  const u32 stages = __cvta_generic_to_shared(shared);
  const Pools pools;
  fiber::setfibernum<32 * (kLoader + 1)>();
  fiber::role<kLoader, 1>([&](u32) { load_x(pools, stages, x); });
  fiber::role<0, kLightWefts>([&](u32 light) { dequantise(pools, light, weights, scales, zeros); });
  fiber::role<kFirstMatrix, kMatrixWefts>([&](u32 matrix) { multiply(pools, matrix, stages, y); });
}
