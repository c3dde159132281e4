// W4A16 on FIBER: light wefts dequantise into shared registers, which matrix wefts name as HMMA operands.
#include <fiber.cuh>

#include "../common/w4a16.cuh"

using namespace w4a16;

// How many matrix wefts read each B fragment: 1, 2 or 4. They split the rows, and all but one are remote.
#ifndef READERS
#define READERS 2
#endif

constexpr int kReaders = READERS;
constexpr int kLightWefts = 16, kMatrixWefts = 8;
// The scheduler prefers the youngest weft, so the matrix wefts come last.
constexpr int kFirstMatrix = kLightWefts, kLoader = kFirstMatrix + kMatrixWefts;

constexpr int kStages = 4;                                     // of X, in shared memory
constexpr int kSlots = 2, kSlotSteps = 2;                      // of B, in the pool
constexpr int kChunks = kSteps / kSlotSteps;                   // slots to a group
constexpr int kPoolTiles = kTiles / fiber::kSubpartitions;     // that one subpartition dequantises
constexpr int kLightTiles = kTiles / kLightWefts;              // that one light weft dequantises
constexpr int kLightRegisters = kLightTiles * kSlotSteps * 2;  // that it fills in a slot
constexpr int kMatrixTiles = kTiles * kReaders / kMatrixWefts, kMatrixFragments = kM / 16 / kReaders;

struct Pool {
  /// In a writer's part of a slot, the bits of register r are between it and reader r.
  fiber::Shared<uint2> b[kSlots][kPoolTiles][kSlotSteps];
  /// Between the loader and each matrix weft; only subpartition 0's are used.
  fiber::Token x[kStages][kMatrixWefts];
};

__host__ __device__ constexpr u32 every(int stride, int count) {
  return count == 0 ? 0 : every(stride, count - 1) << stride | 1;
}

__device__ __forceinline__ void load_x(u32 stages, const half* x) {
  const Pool& pool = fiber::pool<Pool>(0);
#pragma unroll 1
  for (u32 group = 0; group < kGroups; ++group) {
    const auto& tokens = pool.x[group % kStages];
    fiber::take_empty(tokens);
#pragma unroll 1
    for (u32 row = 0; row < kM; row += 8) {
      copy_rows<32, 8>(stages + group % kStages * kStageBytes, x, group, row, fiber::lane());
    }
    commit_copies();
    await_copies<0>();
    fiber::set_full(tokens);
  }
  // The matrix wefts load a chunk ahead, past the end too.
  fiber::take_empty(pool.x[kGroups % kStages]);
  fiber::set_full(pool.x[kGroups % kStages]);
}

__device__ __forceinline__ void dequantise(u32 light, const uint4* weights, const half* scales,
                                           const u8* zeros) {
  Pool& pool = fiber::pool<Pool>();
  const u32 first = light / fiber::kSubpartitions * kLightTiles;
  const u32 tile = light % fiber::kSubpartitions * kPoolTiles + first;
  const TileReader<kLightTiles> reader(weights, scales, zeros, tile, fiber::lane());
  PackedTiles<kLightTiles> packed = reader.read(0);
#pragma unroll 1
  for (u32 group = 0; group < kGroups; ++group) {
    Dequantiser tiles[kLightTiles];
#pragma unroll
    for (int j = 0; j < kLightTiles; ++j) tiles[j] = Dequantiser(packed, j);
    packed = reader.read(min(group + 1, kGroups - 1));
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      auto* mine = &pool.b[chunk % kSlots][first];
      fiber::take_empty(*mine, every(1, kReaders));
#pragma unroll
      for (int j = 0; j < kLightTiles; ++j) {
#pragma unroll
        for (int s = 0; s < kSlotSteps; ++s) mine[j][s] = tiles[j].fragment(kSlotSteps * chunk + s);
      }
      fiber::set_full(*mine, every(1, kReaders));
    }
  }
}

__device__ __forceinline__ void multiply(u32 matrix, u32 stages, half* y) {
  // The readers of a tile are in adjacent subpartitions, one of which dequantises it.
  const u32 subpartition = matrix % fiber::kSubpartitions, reader = subpartition % kReaders;
  const u32 first_tile = (subpartition - reader) * kPoolTiles + matrix / fiber::kSubpartitions * kMatrixTiles;
  const u32 first_row = reader * 16 * kMatrixFragments, lane = fiber::lane();
  constexpr int kRunTiles = kMatrixTiles < kPoolTiles ? kMatrixTiles : kPoolTiles;  // from one subpartition
  constexpr int kRuns = kMatrixTiles / kRunTiles;
  const u32 b_bits = every(kLightRegisters, kRunTiles / kLightTiles) << reader;
  const u32 x_bits = 1 << matrix;
  const auto& x_tokens = fiber::pool<Pool>(0).x;
  const auto rows_of = [&](u32 group) {
    return stages + group % kStages * kStageBytes + first_row * kRowBytes;
  };

  const Pool* source[2] = {&fiber::pool<Pool>(first_tile / kPoolTiles),
                           &fiber::pool<Pool>(first_tile / kPoolTiles + 1)};
  Sums<kMatrixFragments, kMatrixTiles> sums;
  Activations<kMatrixFragments> a[2][kSlotSteps];
  const auto load_chunk = [&](u32 group, int chunk) {
#pragma unroll
    for (int s = 0; s < kSlotSteps; ++s) a[chunk % 2][s].load(rows_of(group), kSlotSteps * chunk + s, lane);
  };
  fiber::take_full(x_tokens[0], x_bits);
  load_chunk(0, 0);
#pragma unroll 1
  for (u32 group = 0; group < kGroups; ++group) {
#pragma unroll
    for (int piece = 0; piece < kChunks * kRuns; ++piece) {
      const int chunk = piece / kRuns, run = piece % kRuns;
      if (run == 0 && chunk + 1 == kChunks) {
        fiber::set_empty(x_tokens[group % kStages], x_bits);
        fiber::take_full(x_tokens[(group + 1) % kStages], x_bits);
      }

      const auto* b = &source[run]->b[chunk % kSlots][first_tile % kPoolTiles];
      fiber::take_full(*b, b_bits);
      if (run == 0) load_chunk(group + (chunk + 1) / kChunks, (chunk + 1) % kChunks);
#pragma unroll
      for (int s = 0; s < kSlotSteps; ++s) {
#pragma unroll
        for (int j = 0; j < kRunTiles; ++j) sums.add(a[chunk % 2][s], run * kRunTiles + j, b[j][s]);
      }
      fiber::set_empty(*b, b_bits);
    }
  }
  sums.store(y + (first_row * kN + 8 * first_tile), lane);
}

extern "C" __global__ void w4a16_gemm(const half* __restrict__ x, const uint4* __restrict__ weights,
                                      const half* __restrict__ scales, const u8* __restrict__ zeros,
                                      half* __restrict__ y) {
  extern __shared__ __align__(128) u8 shared[];
  const u32 stages = __cvta_generic_to_shared(shared);
  fiber::setfibernum<32 * (kLoader + 1)>();
  fiber::role<kLoader, 1>([&](u32) { load_x(stages, x); });
  fiber::role<0, kLightWefts>([&](u32 light) { dequantise(light, weights, scales, zeros); });
  fiber::role<kFirstMatrix, kMatrixWefts>([&](u32 matrix) { multiply(matrix, stages, y); });
}
