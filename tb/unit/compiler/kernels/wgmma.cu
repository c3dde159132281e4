// One warpgroup multiplies what another prepares, with A and B in each place that they can have. A kernel's
// name ends with N and with the k of one product. wgmma_test.cpp has the same matrices.
#include <fiber.cuh>
#include <fiber/wgmma.cuh>

namespace wgmma = fiber::wgmma;

enum Where { kShared, kTransposed, kLocal, kPool };

constexpr unsigned kSlots = 2, kSteps = 2;

__device__ unsigned a_at(unsigned row, unsigned k) { return (row * 7 + k * k / 3 + row / 5) % 4; }
__device__ unsigned b_at(unsigned k, unsigned column) { return (column * column / 3 + k * 5 + k / 7) % 4; }

template <wgmma::Input kInput>
constexpr unsigned kPerWord = kInput == wgmma::tf32   ? 1
                              : kInput <= wgmma::bf16 ? 2
                                                      : 4;

template <wgmma::Input kInput>
__device__ unsigned encoded(unsigned value) {
  const unsigned bits = __float_as_uint(value);
  if (kInput >= wgmma::s8 || value == 0) return value;
  if (kInput == wgmma::tf32 || kInput == wgmma::bf16) return kInput == wgmma::tf32 ? bits : bits >> 16;
  if (kInput == wgmma::e4m3) return (bits >> 20) - (120 << 3);
  return ((bits >> 13) - (112 << 10)) >> (kInput == wgmma::e5m2 ? 8 : 0);
}

/// This lane's word of a core matrix, whose elements are `at(row, column)`.
template <wgmma::Input kInput, class At>
__device__ unsigned word_of(At at) {
  unsigned word = 0;
#pragma unroll
  for (unsigned i = 0; i < kPerWord<kInput>; ++i) {
    word |= encoded<kInput>(at(fiber::lane() / 4, fiber::lane() % 4 * kPerWord<kInput> + i))
            << 32 / kPerWord<kInput> * i;
  }
  return word;
}

template <wgmma::Input kInput>
__device__ uint4 a_fragment(unsigned weft, unsigned step) {
  const auto word = [&](unsigned group, unsigned chunk) {
    return word_of<kInput>([&](unsigned row, unsigned k) {
      return a_at(16 * weft + 8 * group + row, (2 * step + chunk) * 4 * kPerWord<kInput> + k);
    });
  };
  return {word(0, 0), word(1, 0), word(0, 1), word(1, 1)};
}

template <wgmma::Input kInput, bool kTransposes>
__device__ uint2 b_fragment(unsigned group, unsigned step) {
  const auto word = [&](unsigned chunk) {
    return word_of<kInput>([&](unsigned across, unsigned along) {
      const unsigned k = (2 * step + chunk) * 4 * kPerWord<kInput>;
      return kTransposes ? b_at(k + across, 8 * group + along) : b_at(k + along, 8 * group + across);
    });
  };
  return {word(0), word(1)};
}

template <wgmma::Input kInput, unsigned kColumns, Where kA, Where kB>
__device__ void product(int* out, unsigned rounds) {
  constexpr unsigned kGroups = kColumns / 8;
  __shared__ alignas(128) unsigned a_shared[kSlots][kSteps][8][2][32],
      b_shared[kSlots][kSteps][kGroups][2][32];
  fiber::pool<uint4, kSlots, kSteps, 4> a_pool;
  fiber::pool<uint2, kSlots, kSteps, kGroups> b_pool;
  fiber::channel<void, kSlots, fiber::writers<4>, fiber::readers<4>> slots;
  fiber::setfibernum<256>();

  fiber::role<4, 4>([&](unsigned index) {
    auto writer = slots.writer(index);
    const unsigned lane = fiber::lane(), reader = (index + 1) % 4;
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
      const unsigned slot = writer.acquire();
#pragma unroll
      for (unsigned step = 0; step < kSteps; ++step) {
        const uint4 a = a_fragment<kInput>(reader, round * kSteps + step);
        if constexpr (kA == kPool) a_pool[slot][step][reader] = a;
        if constexpr (kA == kShared) {
          auto rows = a_shared[slot][step] + 2 * reader;
          rows[0][0][lane] = a.x, rows[1][0][lane] = a.y, rows[0][1][lane] = a.z, rows[1][1][lane] = a.w;
        }
      }
      if (index < kSteps) {
#pragma unroll(kB == kPool ? kGroups : 1)
        for (unsigned group = 0; group < kGroups; ++group) {
          const uint2 b = b_fragment<kInput, kB == kTransposed>(group, round * kSteps + index);
          if constexpr (kB == kPool) b_pool[slot][index][group] = b;
          if constexpr (kB != kPool)
            b_shared[slot][index][group][0][lane] = b.x, b_shared[slot][index][group][1][lane] = b.y;
        }
      }
      if constexpr (kA == kShared || kB != kPool) wgmma::fence_shared();
      writer.publish();
    }
  });

  fiber::role<0, 4>([&](unsigned weft) {
    auto reader = slots.reader(weft);
    std::conditional_t<kInput >= wgmma::s8, int, float> d[kColumns / 2] = {};
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
      const unsigned slot = reader.acquire();
      uint4 local[kSteps];
      if constexpr (kA == kLocal) {
#pragma unroll
        for (unsigned step = 0; step < kSteps; ++step)
          local[step] = a_fragment<kInput>(weft, round * kSteps + step);
        wgmma::fence(d, local);
      } else {
        wgmma::fence(d);
      }
#pragma unroll
      for (unsigned step = 0; step < kSteps; ++step) {
        const auto by = [&](const auto& b) {
          if constexpr (kA == kPool) wgmma::multiply<kInput>(d, a_pool[slot][step][weft], b);
          if constexpr (kA == kLocal) wgmma::multiply<kInput>(d, local[step], b);
          if constexpr (kA == kShared)
            wgmma::multiply<kInput>(d, wgmma::descriptor(a_shared[slot][step], 128, 256), b);
        };
        if constexpr (kB == kPool) by(b_pool[slot][step]);
        if constexpr (kB == kShared) by(wgmma::descriptor(b_shared[slot][step], 128, 256));
        if constexpr (kB == kTransposed) by(wgmma::transposed{{b_shared[slot][step], 128, 256}});
      }
      wgmma::commit();
      reader.release(fiber::after_wgmma);
      if constexpr (kA == kLocal) wgmma::wait<0>(d);
    }
    if constexpr (kA != kLocal) wgmma::wait<0>(d);
#pragma unroll
    for (unsigned i = 0; i < kColumns / 2; ++i) {
      const unsigned row = 16 * weft + fiber::lane() / 4 + i / 2 % 2 * 8;
      out[row * kColumns + i / 4 * 8 + fiber::lane() % 4 * 2 + i % 2] = static_cast<int>(d[i]);
    }
  });
}

extern "C" {
__global__ void pooled_b_72_16(int* out, unsigned rounds) {
  product<wgmma::f16, 72, kShared, kPool>(out, rounds);
}
__global__ void pooled_a_168_16(int* out, unsigned rounds) {
  product<wgmma::bf16, 168, kPool, kShared>(out, rounds);
}
__global__ void pooled_a_transposed_b_16_16(int* out, unsigned rounds) {
  product<wgmma::f16, 16, kPool, kTransposed>(out, rounds);
}
__global__ void both_pooled_32_32(int* out, unsigned rounds) {
  product<wgmma::e4m3, 32, kPool, kPool>(out, rounds);
}
__global__ void local_a_pooled_b_8_8(int* out, unsigned rounds) {
  product<wgmma::tf32, 8, kLocal, kPool>(out, rounds);
}
__global__ void integers_16_32(int* out, unsigned rounds) {
  product<wgmma::s8, 16, kLocal, kPool>(out, rounds);
}
__global__ void no_pool_24_32(int* out, unsigned rounds) {
  product<wgmma::e5m2, 24, kShared, kShared>(out, rounds);
}
}
