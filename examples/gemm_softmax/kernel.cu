// Step 2 of docs/tutorial.md: CUDA-native. 512 heavy fibers multiply, and 2048 light ones take the softmax.
#include <fiber.cuh>

#include "../gemm_softmax_cuda/steps.cuh"

union Memory {
  Keys keys;
  float4 scores[kRows][2][kColumns / 8 + 2];  // the two halves of each eight columns, padded
};

extern "C" __global__ void __launch_bounds__(512) gemm_softmax(const half* q, const half* k, half* p) {
  extern __shared__ __align__(16) Memory memory[];
  const unsigned strip = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Queries queries(q, strip, lane);
  load_keys<512>(memory->keys, k, threadIdx.x);
  __syncthreads();
  Scores scores;
  multiply(scores, queries, memory->keys, lane);
  __syncthreads();
  for (int j = 0; j < kTiles; j += 2) {
    const unsigned row = kStripRows * strip + lane / 4, eight = j / 4 * 4 + lane % 4;
    const float4 a = scores[j], b = scores[j + 1];
    memory->scores[row][j / 2 % 2][eight] = {a.x, a.y, b.x, b.y};
    memory->scores[row + 8][j / 2 % 2][eight] = {a.z, a.w, b.z, b.w};
  }

  fiber::setfibernum(2048);  // eight fibers to a row
  const unsigned row = fiber::id() / 8, part = fiber::id() % 8;
  float2 x[8];
  for (int i = 0; i < 8; i += 2) {
    const float4 four = memory->scores[row][i / 2 % 2][i / 4 * 8 + part];
    x[i] = {four.x, four.y}, x[i + 1] = {four.z, four.w};
  }
  softmax<8>(x, reinterpret_cast<uint4*>(p + kColumns * row) + part);
}
