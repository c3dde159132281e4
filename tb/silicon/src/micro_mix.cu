// How instructions share pipes, register ports and the memory pipeline. MODE picks the loop's body.
#include "common.cuh"

#define PAIR 1
#define SHARED 2
#define GLOBAL 3
#define LONG_LOOP 4
#define BRANCHES 5

DEVICE void imad(u32& x, u32 y, u32) { asm volatile("mad.lo.u32 %0, %0, %1, 7;" : "+r"(x) : "r"(y)); }
DEVICE void fmul(u32& x, u32, u32) { asm volatile("mul.rn.f32 %0, %0, 0f3f800001;" : "+r"(x)); }
DEVICE void hmul(u32& x, u32 y, u32) {
  asm volatile("{.reg .b16 l, h; .reg .b32 t; mov.b32 {l, h}, %1; mov.b32 t, {l, l}; mul.rn.f16x2 %0, %0, t;}" : "+r"(x) : "r"(y));
}
DEVICE void wide(u32& x, u32 y, u32) { asm volatile("mul.hi.u32 %0, %0, %1;" : "+r"(x) : "r"(y)); }

template <int Bytes>
DEVICE u32 load_shared(u32 at) {
  u32 r[4] = {};
  if (Bytes == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(r[0]) : "r"(at));
  if (Bytes == 8) asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];" : "=r"(r[0]), "=r"(r[1]) : "r"(at));
  if (Bytes == 16) asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at));
  return r[0];
}

template <int Bytes>
DEVICE void store_shared(u32 at, const u32* r) {
  if (Bytes == 4) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(at), "r"(r[0]));
  if (Bytes == 8) asm volatile("st.volatile.shared.v2.u32 [%0], {%1,%2};" ::"r"(at), "r"(r[0]), "r"(r[1]));
  if (Bytes == 16) asm volatile("st.volatile.shared.v4.u32 [%0], {%1,%2,%3,%4};" ::"r"(at), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]));
}

template <int Bytes>
DEVICE u32 load_global(const char* at) {
  if (Bytes == 4) return __ldca(reinterpret_cast<const u32*>(at));
  if (Bytes == 8) {
    const uint2 v = __ldca(reinterpret_cast<const uint2*>(at));
    return v.x ^ v.y;
  }
  const uint4 v = __ldca(reinterpret_cast<const uint4*>(at));
  return v.x ^ v.y ^ v.z ^ v.w;
}

// `in` holds zeros, so a loaded value added to an address leaves it where it was.
KERNEL __launch_bounds__(THREADS) mix(const u32* in, u32* out, int iterations) {
  extern __shared__ __align__(128) u32 shared[];
  const u32 lane = threadIdx.x % 32, base = shared_address(shared);
  u32 x[24];
  UNROLL for (int i = 0; i < 24; ++i) x[i] = in[i * 32 + lane];
  for (int i = threadIdx.x; i < 2048; i += THREADS) shared[i] = 0;
  __syncthreads();

  NO_UNROLL for (int i = 0; i < iterations; ++i) {
#if MODE == PAIR
    UNROLL for (int s = 0; s < 64; ++s) {
      FIRST(x[s % 8], x[16], x[17]);
      SECOND(x[8 + s % 8], x[18], x[19]);
    }
#elif MODE == SHARED
    // SHARE neighbouring lanes name one address. KIND 0: loads; 1: a chain of loads; 2: stores.
    UNROLL for (int s = 0; s < 32; ++s) {
      const u32 at = base + lane / SHARE * BYTES + s % 8 * 512;
      if (KIND == 0) x[s % 8] ^= load_shared<BYTES>(at);
      if (KIND == 1) x[0] = load_shared<BYTES>(at + x[0]);
      if (KIND == 2) store_shared<BYTES>(at, x);
    }
#elif MODE == GLOBAL
    // Lanes STRIDE bytes apart. KIND 0: loads that hit L1; 1: a chain of them; 2: stores; 3: loads that miss.
    UNROLL for (int s = 0; s < 16; ++s) {
      const u32 offset = lane * STRIDE + (s + i % 2 * 16) * (KIND == 3 ? 0 : 512);
      const char* at = reinterpret_cast<const char*>(in) + offset;
      if (KIND == 0) x[s % 8] ^= load_global<BYTES>(at);
      if (KIND == 1) x[0] = load_global<BYTES>(at + x[0]);
      if (KIND == 2) __stcg(out + 1024 + offset / 4 + threadIdx.x / 32 * 8192, x[0]);
      if (KIND == 3) x[s % 8] ^= __ldcg(reinterpret_cast<const u32*>(at + (s + i % 2 * 16 + threadIdx.x / 32 * 32) * 4096));
    }
#elif MODE == LONG_LOOP
    UNROLL for (int s = 0; s < LENGTH; ++s) fmul(x[s % 8], 0, 0);
#elif MODE == BRANCHES
    // Eight branches round blocks of code, all TAKEN or none.
    UNROLL for (int s = 0; s < 8; ++s) {
      if ((x[s] == 0) != TAKEN) {
        UNROLL for (int n = 0; n < 20; ++n) fmul(x[8 + n % 8], 0, 0);
      }
      asm volatile("" : "+r"(x[s]));
    }
#endif
  }
  u32 total = 0;
  UNROLL for (int i = 0; i < 16; ++i) total ^= x[i];
  out[threadIdx.x] = total;
}
