// Ordinary kernels that played no part in choosing the config. Each reads `a` and `b` and writes `out`.
#include <mma.h>

#include "common.cuh"

#define HELD_OUT(name) KERNEL name(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ out, int n)

#if defined(TRANSPOSE)
HELD_OUT(transpose) {
  __shared__ float tile[32][33];
  const int x = threadIdx.x % 32, y = threadIdx.x / 32;
  for (int row = 0; row < n; row += 32) {
    for (int column = 0; column < n; column += 32) {
      UNROLL for (int j = 0; j < 32; j += 8) tile[y + j][x] = a[(row + y + j) * n + column + x];
      __syncthreads();
      UNROLL for (int j = 0; j < 32; j += 8) out[(column + y + j) * n + row + x] = tile[x][y + j];
      __syncthreads();
    }
  }
}

#elif defined(LAYERNORM)
HELD_OUT(layernorm) {
  const int lane = threadIdx.x % 32;
  for (int row = threadIdx.x / 32; row < n; row += blockDim.x / 32) {
    float v[16], sum = 0, squares = 0;
    UNROLL for (int i = 0; i < 16; ++i) sum += v[i] = a[row * 512 + i * 32 + lane];
    const float mean = lanes_sum(sum) / 512;
    UNROLL for (int i = 0; i < 16; ++i) squares += (v[i] - mean) * (v[i] - mean);
    const float scale = rsqrtf(lanes_sum(squares) / 512 + 1e-5f);
    UNROLL for (int i = 0; i < 16; ++i) {
      const float y = (v[i] - mean) * scale * b[i * 32 + lane];
      out[row * 512 + i * 32 + lane] = 0.5f * y * (1 + tanhf(0.79788f * (y + 0.044715f * y * y * y)));
    }
  }
}

#elif defined(STENCIL)
HELD_OUT(stencil) {
  for (int y = 2; y < n - 2; ++y) {
    const int x = threadIdx.x + 2;
    float sum = 0;
    UNROLL for (int i = 0; i < 25; ++i) sum += a[(y + i / 5 - 2) * 260 + x + i % 5 - 2] * b[i];
    out[y * 256 + threadIdx.x] = sum;
  }
}

#elif defined(TILED_GEMM)
HELD_OUT(tiled_gemm) {
  __shared__ float left[32][32], right[32][32];
  const int x = threadIdx.x % 32, y = threadIdx.x / 32;
  float sum = 0;
  for (int k = 0; k < n; k += 32) {
    left[y][x] = a[y * n + k + x];
    right[y][x] = b[(k + y) * 32 + x];
    __syncthreads();
    UNROLL for (int i = 0; i < 32; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}

#elif defined(WMMA_GEMM)
HELD_OUT(wmma_gemm) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half left[64][72], right[64][72];
  const int warp = threadIdx.x / 32;
  fragment<accumulator, 16, 16, 16, float> sums[2];
  for (auto& sum : sums) fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 64) {
    for (int i = threadIdx.x; i < 64 * 16; i += 256) {
      const float4 p = reinterpret_cast<const float4*>(a + i / 16 * n + k)[i % 16];
      const float4 q = reinterpret_cast<const float4*>(b + i / 16 * n + k)[i % 16];
      reinterpret_cast<uint2*>(left[i / 16])[i % 16] = {pack_f16(p.x, p.y), pack_f16(p.z, p.w)};
      reinterpret_cast<uint2*>(right[i / 16])[i % 16] = {pack_f16(q.x, q.y), pack_f16(q.z, q.w)};
    }
    __syncthreads();
    UNROLL for (int s = 0; s < 64; s += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> rows;
      load_matrix_sync(rows, &left[warp / 2 * 16][s], 72);
      UNROLL for (int j = 0; j < 2; ++j) {
        fragment<matrix_b, 16, 16, 16, half, col_major> columns;
        load_matrix_sync(columns, &right[warp % 2 * 32 + 16 * j][s], 72);
        mma_sync(sums[j], rows, columns, sums[j]);
      }
    }
    __syncthreads();
  }
  UNROLL for (int j = 0; j < 2; ++j) store_matrix_sync(out + warp / 2 * 1024 + warp % 2 * 32 + 16 * j, sums[j], 64, mem_row_major);
}

#elif defined(SCAN)
HELD_OUT(scan) {
  __shared__ float totals[16];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float carry = 0;
  for (int first = 0; first < n; first += 512) {
    float v = a[first + threadIdx.x];
    UNROLL for (int step = 1; step < 32; step *= 2) {
      const float lower = __shfl_up_sync(kFullWarp, v, step);
      if (lane >= step) v += lower;
    }
    if (lane == 31) totals[warp] = v;
    __syncthreads();
    for (int w = 0; w < 16; ++w) {
      if (w == warp) v += carry;
      carry += totals[w];
    }
    out[first + threadIdx.x] = v;
    __syncthreads();
  }
}

#elif defined(BITONIC)
HELD_OUT(bitonic) {
  __shared__ float keys[4096];
  for (int i = threadIdx.x; i < n; i += blockDim.x) keys[i] = a[i];
  for (int size = 2; size <= n; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      for (int t = threadIdx.x; t < n / 2; t += blockDim.x) {
        const int i = 2 * t - (t & (stride - 1));
        const float low = keys[i], high = keys[i + stride];
        if ((low > high) == ((i & size) == 0)) keys[i] = high, keys[i + stride] = low;
      }
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = keys[i];
}

#elif defined(SPMV)
// A thread a row, with the row's length and columns taken from the data.
HELD_OUT(spmv) {
  for (int row = threadIdx.x; row < n; row += blockDim.x) {
    const int length = 1 + static_cast<int>(15 * fabsf(b[row]));
    float sum = 0;
    for (int j = 0; j < length; ++j) {
      const float entry = a[row * 16 + j];
      sum += entry * b[static_cast<int>(8191 * fabsf(entry))];
    }
    out[row] = sum;
  }
}

#elif defined(NBODY)
HELD_OUT(nbody) {
  __shared__ float4 bodies[512];
  const float4 self = bodies[threadIdx.x] = reinterpret_cast<const float4*>(a)[threadIdx.x];
  __syncthreads();
  float3 force = {};
  _Pragma("unroll 8") for (int i = 0; i < n; ++i) {
    const float4 other = bodies[i];
    const float3 d = {other.x - self.x, other.y - self.y, other.z - self.z};
    const float r = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f), s = other.w * r * r * r;
    force = {force.x + d.x * s, force.y + d.y * s, force.z + d.z * s};
  }
  reinterpret_cast<float3*>(out)[threadIdx.x] = force;
}

#elif defined(GEMV)
HELD_OUT(gemv) {
  const int lane = threadIdx.x % 32;
  for (int row = threadIdx.x / 32; row < n; row += blockDim.x / 32) {
    float sum = 0;
    for (int k = lane; k < 512; k += 32) {
      const float4 w = reinterpret_cast<const float4*>(a)[row * 512 + k], x = reinterpret_cast<const float4*>(b)[k];
      sum += w.x * x.x + w.y * x.y + w.z * x.z + w.w * x.w;
    }
    sum = lanes_sum(sum);
    if (lane == 0) out[row] = sum;
  }
}
#endif
