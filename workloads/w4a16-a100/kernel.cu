// W4A16 on a plain A100, after Marlin: each warp dequantises its own 32 columns between its HMMAs.
#include "../common/w4a16.cuh"

using namespace w4a16;

constexpr int kWarps = 8, kThreads = 32 * kWarps, kWarpTiles = kTiles / kWarps, kFragments = kM / 16;
constexpr int kStages = 4;
// The steps of a group that also start the next copy, load the next weights, and wait at the barrier. In
// mid-group, fragments are at hand to keep the tensor cores busy meanwhile.
constexpr int kCopyStep = 1, kLoadStep = 3, kBarrierStep = 4;

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    w4a16_gemm(const half* __restrict__ x, const uint4* __restrict__ weights, const half* __restrict__ scales,
               const u8* __restrict__ zeros, half* __restrict__ y) {
  extern __shared__ __align__(128) u8 shared[];
  const u32 stages = __cvta_generic_to_shared(shared);
  const u32 lane = threadIdx.x % 32, first_tile = threadIdx.x / 32 * kWarpTiles;
  const auto stage_of = [&](u32 group) { return stages + group % kStages * kStageBytes; };
  GroupCopier<kThreads> copier(x, threadIdx.x);
  const auto request = [&](u32 group) {
    if (group < kGroups) copier.start_next(stage_of(group));
    commit_copies();
  };

  TileReader<kWarpTiles> reader(weights, scales, zeros, first_tile, lane);
  PackedTiles<kWarpTiles> packed = reader.read_next();
  request(0);
  request(1);
  await_copies<1>();
  __syncthreads();
  Activations<kFragments> a[2];
  a[0].load(stage_of(0), 0, lane);

  Sums<kFragments, kWarpTiles> sums;
#pragma unroll kStages
  for (u32 group = 0; group < kGroups; ++group) {
    Dequantiser tiles[kWarpTiles];
#pragma unroll
    for (int j = 0; j < kWarpTiles; ++j) tiles[j] = Dequantiser(packed, j);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step == kCopyStep) request(group + 2);
      if (step == kLoadStep && group + 1 < kGroups) packed = reader.read_next();
      if (step == kBarrierStep) {
        await_copies<1>();
        __syncthreads();
      }
      a[(step + 1) % 2].load(stage_of(group + (step + 1) / kSteps), (step + 1) % kSteps, lane);
#pragma unroll
      for (int j = 0; j < kWarpTiles; ++j) sums.add(a[step % 2], j, tiles[j].fragment(step));
    }
  }
  sums.store(y + 8 * first_tile, lane);
}
