// y = x W, with the sum over k split among eight wefts. Each has a part of every column's sum, and writes it
// into the inbox of the weft that owns the column: an all-to-all, mostly across subpartitions.
//
// FIBER has no remote writes. The compiler sees that only weft `from` writes inbox[to][from], and keeps that
// element in the writer's subpartition. So the writes are local, and the owner's reads are remote.
#include <fiber.cuh>

constexpr unsigned kWefts = 8;
constexpr unsigned kSlice = 2;              // of k, for each weft
constexpr unsigned kVectors = kWefts * 32;  // a row of W or y, in float4s

__device__ float4 add_scaled(float4 sum, float scale, float4 v) {
  return {fmaf(scale, v.x, sum.x), fmaf(scale, v.y, sum.y), fmaf(scale, v.z, sum.z), fmaf(scale, v.w, sum.w)};
}

extern "C" __global__ void split_k(const float* __restrict__ x, const float4* __restrict__ w, float4* y,
                                   unsigned rows) {
  fiber::pool<float4, kWefts, kWefts> inbox;  // [to][from]
  fiber::setfibernum<32 * kWefts>();
  const unsigned me = fiber::weft();

  for (unsigned row = 0; row < rows; ++row) {
    float4 parts[kWefts] = {};
#pragma unroll
    for (unsigned i = 0; i < kSlice; ++i) {
      const unsigned k = me * kSlice + i;
#pragma unroll
      for (unsigned to = 0; to < kWefts; ++to) {
        parts[to] =
            add_scaled(parts[to], x[row * kWefts * kSlice + k], w[k * kVectors + 32 * to + fiber::lane()]);
      }
    }

#pragma unroll
    for (unsigned to = 0; to < kWefts; ++to) {
      fiber::take_empty(inbox[to][me]);
      inbox[to][me] = parts[to];
      fiber::set_full(inbox[to][me]);
    }

    float4 sum = {};
    fiber::take_full(inbox[me]);
#pragma unroll
    for (unsigned from = 0; from < kWefts; ++from) sum = add_scaled(sum, 1, inbox[me][from]);
    fiber::set_empty(inbox[me]);
    y[row * kVectors + fiber::id()] = sum;
  }
}
