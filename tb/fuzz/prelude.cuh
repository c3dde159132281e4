// The arithmetic of the generated kernels. reference.cpp does the same on the host.
#include <fiber.cuh>

#pragma nv_diag_suppress 177, 550  // variables that a kernel happens not to use

constexpr unsigned kInputWords = 1024;

struct Record {
  unsigned words[6];
};

enum Use { kAdd, kXor, kFloat, kDivergent, kMatrix };

/// What a fiber keeps in registers while it plays a role. Each value that it reads goes into them.
template <unsigned kCount>
struct Values {
  unsigned v[kCount];
  unsigned last = 0;  ///< the first word of the last element read

  __device__ __forceinline__ explicit Values(unsigned seed) {
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) v[i] = (seed >> i) + seed * (2 * i + 2);
  }

  __device__ __forceinline__ unsigned digest() const {
    unsigned hash = 0;
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) hash = hash * 31 + v[i];
    return hash;
  }

  /// The same in all lanes.
  __device__ __forceinline__ unsigned pick(unsigned limit) const {
    return (fiber::uniform(v[0]) >> 8) % limit;
  }

  __device__ __forceinline__ void load(const unsigned* in, unsigned salt) {
    v[kCount - 1] += in[(v[0] + salt) % kInputWords];
  }
  __device__ __forceinline__ void branch(const unsigned* in, unsigned salt) {
    if ((v[0] & 16) != 0) {
      v[0] += in[v[kCount - 1] % kInputWords];
    } else {
      v[kCount - 1] = (v[kCount - 1] ^ salt) * 9;
    }
  }
  __device__ __forceinline__ void loop(const unsigned*, unsigned salt) {
#pragma unroll 1
    for (unsigned n = v[0] >> 30; n != 0; --n) v[kCount - 1] = v[kCount - 1] * 7 + salt;
  }
  __device__ __forceinline__ void shuffle(const unsigned*, unsigned salt) {
    v[0] = v[0] * 3 + __shfl_xor_sync(~0U, v[kCount - 1], salt % 32);
  }
  __device__ __forceinline__ void uniform_branch(const unsigned* in, unsigned salt) {
    if (pick(2) != 0) v[0] ^= in[(salt + fiber::lane()) % kInputWords];
  }

  /// Element `number` of a share. With `kFlagged`, its lowest bit is `more`.
  template <class T, bool kFlagged>
  __device__ __forceinline__ T element(unsigned number, unsigned more) const {
    unsigned words[sizeof(T) / 4];
#pragma unroll
    for (unsigned i = 0; i < sizeof(T) / 4; ++i) words[i] = v[i % kCount] * (2 * number + 3) + i;
    if (kFlagged) words[0] = (words[0] & ~1U) | more;
    T value;
    memcpy(&value, words, sizeof value);
    return value;
  }
  /// So that no two items are the same.
  __device__ __forceinline__ void sent() { v[0] = v[0] * 5 + 1; }

  template <Use kUse, class T>
  __device__ __forceinline__ void use(const T value) {
    constexpr unsigned kWords = sizeof(T) / 4;
    unsigned w[kWords];
    memcpy(w, &value, sizeof value);
    last = w[0];
    if constexpr (kUse == kMatrix) {
      const unsigned* a = kWords == 4 ? w : v;
      const unsigned* b = kWords == 4 ? v : w;
      asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
          "{%0,%1,%2,%3};"
          : "+r"(v[0]), "+r"(v[1]), "+r"(v[2]), "+r"(v[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    } else {
#pragma unroll
      for (unsigned i = 0; i < kWords; ++i) {
        unsigned& sum = v[i % kCount];
        if (kUse == kAdd) sum = sum * 3 + w[i];
        if (kUse == kXor) sum = __funnelshift_l(sum, sum, 5) ^ w[i];
        if (kUse == kFloat) sum = sum * 3 + __float_as_uint(__fmul_rn(__uint_as_float(w[i]), 1.5F));
        if (kUse == kDivergent) sum = (sum & 4) != 0 ? sum * 3 + w[i] : sum + (w[i] >> 3);
      }
    }
  }
};
