// Kernels whose launches the tests draft: each takes its input in another way.
#include <cuda_fp16.h>

#include <cstdio>

namespace blas {

template <class Number, int kBias>
__global__ void scale(const Number* in, Number* out, Number by, size_t n) {
  if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x] * by + Number(kBias);
}
template __global__ void scale<float, 4>(const float*, float*, float, size_t);
template __global__ void scale<__half, 8>(const __half*, __half*, __half, size_t);

}  // namespace blas

extern "C" __global__ void __launch_bounds__(96)
    gather(int n, float by, const int* indices, const double* in, double* out, long long stride) {
  if (threadIdx.x < n) out[threadIdx.x * stride] = in[indices[threadIdx.x]] * (by * threadIdx.x);
}

struct View {
  const float* in;
  float* out;
  int n;
  signed char bias;
  double scale;
};

__global__ void by_value(View view, bool wanted, float4 add) {
  const int i = threadIdx.x;
  if (wanted && i < view.n) view.out[i] = view.in[i] * view.scale + view.bias + add.w;
}

__constant__ float taps[8];
__device__ float offset;

__global__ void filter(const float* in, float* out) {
  float sum = offset;
  for (int i = 0; i < 8; ++i) sum += taps[i] * in[threadIdx.x + i];
  out[threadIdx.x] = sum;
}

__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[4 * threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[4 * (blockDim.x - 1 - threadIdx.x)];
}

__global__ void few_threads(float** rows) {
  __shared__ float staged[64];
  staged[threadIdx.x] = rows[threadIdx.x][0];
  __syncthreads();
  rows[0][threadIdx.x] = staged[threadIdx.x ^ 1];
}

template <int kSide>
__global__ void transpose(float* tile) {
  __shared__ float staged[kSide][kSide];
  staged[threadIdx.y][threadIdx.x] = tile[threadIdx.y * kSide + threadIdx.x];
  __syncthreads();
  tile[threadIdx.y * kSide + threadIdx.x] = staged[threadIdx.x][threadIdx.y];
}
template __global__ void transpose<16>(float*);
template __global__ void transpose<32>(float*);

__global__ void greet() { printf("%d\n", threadIdx.x); }
