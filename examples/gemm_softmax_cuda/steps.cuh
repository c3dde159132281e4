// The parts that the tutorial's three kernels share. Each computes P = softmax(Q * K^T) by rows, in FP16.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>

constexpr int kRows = 256, kColumns = 128, kDepth = 128;
constexpr int kStripRows = 16, kStrips = kRows / kStripRows;  // a warp multiplies a strip of Q at a time
constexpr int kTiles = kColumns / 8;
constexpr float kScale = 0.125F * 1.442695041F;  // of the scores, with log2(e) for exp2

using Keys = half[kColumns][kDepth + 32];  // in shared memory, padded against bank conflicts
/// A lane's share of a strip's scores: of each tile, x and y in row lane / 4, and z and w eight rows below.
/// Four tiles give it eight neighbouring columns.
using Scores = float4[kTiles];

/// A lane's share of a strip of Q. It takes eight neighbours of the depth at a time, as it will of K.
struct Queries {
  __device__ __forceinline__ Queries(const half* q, unsigned strip, unsigned lane) {
    const uint4* row =
        reinterpret_cast<const uint4*>(q + (kStripRows * strip + lane / 4) * kDepth) + lane % 4;
#pragma unroll
    for (int k = 0; k < kDepth / 32; ++k) upper[k] = row[4 * k], lower[k] = row[4 * k + kDepth];
  }

  uint4 upper[kDepth / 32], lower[kDepth / 32];
};

template <int kThreads>
__device__ __forceinline__ void load_keys(Keys& keys, const half* k, unsigned thread) {
  constexpr int kPerRow = kDepth / 8;
#pragma unroll
  for (int first = 0; first < kColumns; first += kThreads / kPerRow) {
    const unsigned row = first + thread / kPerRow, at = thread % kPerRow * 8;
    __pipeline_memcpy_async(&keys[row][at], k + row * kDepth + at, 16);
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

__device__ __forceinline__ void mma(float4& sum, uint4 a, unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

__device__ __forceinline__ void multiply(Scores& scores, const Queries& q, const Keys& keys, unsigned lane) {
#pragma unroll
  for (int j = 0; j < kTiles; ++j) scores[j] = {};
#pragma unroll
  for (int k = 0; k < kDepth / 32; ++k) {
    const uint4 upper = q.upper[k], lower = q.lower[k];
#pragma unroll
    for (int j = 0; j < kTiles; ++j) {
      const unsigned column = j / 4 * 32 + lane / 8 * 8 + j % 4 * 2 + lane / 4 % 2;
      const uint4 b = *reinterpret_cast<const uint4*>(&keys[column][32 * k + lane % 4 * 8]);
      mma(scores[j], {upper.x, lower.x, upper.y, lower.y}, b.x, b.y);
      mma(scores[j], {upper.z, lower.z, upper.w, lower.w}, b.z, b.w);
    }
  }
}

/// The softmax of a row of which kLanes neighbouring lanes hold kPairs pairs each, four pairs at a time.
/// `out` is where this lane's first four go.
template <int kLanes, int kPairs>
__device__ __forceinline__ void softmax(float2 (&x)[kPairs], uint4* out) {
  float top = -INFINITY, sum = 0;
#pragma unroll
  for (const float2 pair : x) top = fmaxf(top, fmaxf(pair.x, pair.y));
#pragma unroll
  for (int step = 1; step < kLanes; step *= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
#pragma unroll
  for (float2& pair : x) {
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(pair.x) : "f"(fmaf(pair.x, kScale, -top * kScale)));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(pair.y) : "f"(fmaf(pair.y, kScale, -top * kScale)));
    sum += pair.x + pair.y;
  }
#pragma unroll
  for (int step = 1; step < kLanes; step *= 2) sum += __shfl_xor_sync(~0U, sum, step);
  const float share = __fdividef(1, sum);
#pragma unroll
  for (int i = 0; i < kPairs; i += 4) {
    alignas(16) half2 four[4];
    for (int j = 0; j < 4; ++j) four[j] = __floats2half2_rn(x[i + j].x * share, x[i + j].y * share);
    out[kLanes * i / 4] = *reinterpret_cast<const uint4*>(four);
  }
}

/// The softmax of a strip, straight from the registers of its product.
__device__ __forceinline__ void softmax_of_strip(const Scores& scores, half* p, unsigned strip,
                                                 unsigned lane) {
  float2 upper[kTiles], lower[kTiles];
#pragma unroll
  for (int j = 0; j < kTiles; ++j)
    upper[j] = {scores[j].x, scores[j].y}, lower[j] = {scores[j].z, scores[j].w};
  uint4* out = reinterpret_cast<uint4*>(p + (kStripRows * strip + lane / 4) * kColumns) + lane % 4;
  softmax<4>(upper, out);
  softmax<4>(lower, out + kColumns);
}
