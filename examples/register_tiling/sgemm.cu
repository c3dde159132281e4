// C = A * B in f32 on one SM, with ROWS x COLUMNS sums in each thread's registers. A is stored transposed.
// The 16 x 16 threads of one CTA walk over C, tile by tile, so every shape does the same work.
#include <cuda_pipeline.h>

constexpr int kSide = 16;
constexpr int kThreads = kSide * kSide;
constexpr int kStep = 16;  // of K, between two barriers
constexpr int kTileRows = kSide * ROWS;
constexpr int kTileColumns = kSide * COLUMNS;

/// One step of an operand in shared memory.
template <int Width>
struct Slab {
  float4 values[kStep][Width / 4];

  __device__ void fetch(const float* from, int pitch) {
#pragma unroll
    for (int pass = 0; pass < Width / 64; ++pass) {
      const int row = threadIdx.x / kSide, column = threadIdx.x % kSide + pass * kSide;
      __pipeline_memcpy_async(&values[row][column], from + row * pitch + 4 * column, sizeof(float4));
    }
  }

  /// A thread has four neighbours in every 64, so that a warp's loads meet in no bank.
  __device__ void read(int k, int thread, float (&to)[Width / kSide]) const {
#pragma unroll
    for (int i = 0; i < Width / 64; ++i) reinterpret_cast<float4*>(to)[i] = values[k][thread + i * kSide];
  }
};

struct Stage {
  Slab<kTileRows> a;
  Slab<kTileColumns> b;
};

extern "C" __global__ __launch_bounds__(kThreads, 1) void sgemm(const float* a, const float* b, float* c,
                                                                int m, int n, int depth) {
  extern __shared__ Stage stages[];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int y = warp / 2 * 4 + lane / 8, x = warp % 2 * 8 + lane % 8;

  for (int top = 0; top < m; top += kTileRows) {
    for (int left = 0; left < n; left += kTileColumns) {
      const auto fetch = [&](int step) {
        stages[step % 2].a.fetch(a + step * kStep * m + top, m);
        stages[step % 2].b.fetch(b + step * kStep * n + left, n);
        __pipeline_commit();
      };
      float sums[ROWS][COLUMNS] = {};
      fetch(0);
#pragma unroll 1
      for (int step = 0; step < depth / kStep; ++step) {
        __pipeline_wait_prior(0);
        __syncthreads();
        if (step + 1 < depth / kStep) fetch(step + 1);
#pragma unroll 4
        for (int k = 0; k < kStep; ++k) {
          alignas(16) float from_a[ROWS], from_b[COLUMNS];
          stages[step % 2].a.read(k, y, from_a);
          stages[step % 2].b.read(k, x, from_b);
#pragma unroll
          for (int i = 0; i < ROWS * COLUMNS; ++i)
            sums[i / COLUMNS][i % COLUMNS] += from_a[i / COLUMNS] * from_b[i % COLUMNS];
        }
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < ROWS; ++i) {
        float4* row = reinterpret_cast<float4*>(c + (top + i / 4 * 64 + 4 * y + i % 4) * n + left);
#pragma unroll
        for (int j = 0; j < COLUMNS; j += 4)
          row[x + j / 4 * kSide] = {sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
      }
    }
  }
}
