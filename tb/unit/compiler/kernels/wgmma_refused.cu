// Tiles that the compiler must refuse, and a product that nvcc serialises.
#include <fiber.cuh>
#include <fiber/wgmma.cuh>

namespace wgmma = fiber::wgmma;

template <class Tile>
__device__ void multiply_by(Tile tile, float* out) {
  float d[16];
  __syncthreads();
  wgmma::fence(d);
  wgmma::multiply<wgmma::f16>(d, wgmma::descriptor(nullptr, 128, 256), tile, false);
  wgmma::commit();
  wgmma::wait<0>(d);
  out[fiber::id()] = d[0];
}

extern "C" __global__ void four_homes(float* out) {
  fiber::pool<uint2, 4> tile;
  fiber::setfibernum<128>();
  tile[fiber::weft()] = make_uint2(1, 2);
  multiply_by(tile, out);
}

extern "C" __global__ void gaps(float* out, unsigned count) {
  fiber::pool<uint2, 4> tile;
  fiber::setfibernum<128>();
#pragma unroll 1
  for (unsigned i = 0; fiber::weft() == 0 && i < count; ++i) tile[i] = make_uint2(1, 2);
  multiply_by(tile, out);
}

extern "C" __global__ void no_wait(float* out) {
  float d[4] = {};
  const wgmma::descriptor matrix(nullptr, 128, 256);
  wgmma::fence(d);
  wgmma::multiply<wgmma::f16>(d, matrix, matrix);
  wgmma::commit();
  *out = d[0];
  wgmma::wait<0>(d);
}
