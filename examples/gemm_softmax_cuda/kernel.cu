// Step 1 of docs/tutorial.md: plain CUDA. As in FlashAttention, the scores never leave their registers.
#include "steps.cuh"

extern "C" __global__ void __launch_bounds__(512) gemm_softmax(const half* q, const half* k, half* p) {
  __shared__ __align__(16) Keys keys;
  const unsigned strip = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Queries queries(q, strip, lane);
  load_keys<512>(keys, k, threadIdx.x);
  __syncthreads();
  Scores scores;
  multiply(scores, queries, keys, lane);
  softmax_of_strip(scores, p, strip, lane);
}
