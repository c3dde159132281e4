// What the two W4A16 kernels share: the problem, its data layout, and the arithmetic.
//
// Y = X * W for a 64 x 256 tile of Y, with W = (q - zero) * scale in groups of 128 along K. As in Marlin, the
// weights are packed ahead of time in the order that the tensor cores want:
//
//   weights[group][tile][lane]   16 bytes: a lane's part of the eight B fragments of a tile of 8 columns
//   scales[group][block][c][j]   f16, for column c of tile 4 * block + j; zeros likewise, as u8
//
// Word w of a lane holds k = 32 * w + 8 * i + 2 * (lane % 4) + h of column lane / 4 in its nibble i + 4 * h.
// Column c of tile 4 * block + j is column 32 * block + 8 * (c / 2) + 2 * j + c % 2 of Y, so that a lane ends
// up with eight adjacent outputs.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace w4a16 {

using u8 = std::uint8_t;
using u32 = std::uint32_t;

constexpr int kM = 64, kN = 256, kK = 4096;
constexpr int kGroup = 128, kGroups = kK / kGroup;
constexpr int kSteps = kGroup / 16;  // of one HMMA's K
constexpr int kTiles = kN / 8, kTilesPerBlock = 4;

// A stage of shared memory holds one group of X, with the 16-byte chunks of each row swizzled against bank
// conflicts.
constexpr int kRowBytes = kGroup * sizeof(half), kRowChunks = kRowBytes / 16, kStageBytes = kM * kRowBytes;

template <class To, class From>
__device__ __forceinline__ To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

__device__ __forceinline__ u32 stage_offset(u32 row, u32 chunk) {
  return row * kRowBytes + (chunk ^ row % 8) * 16;
}

/// One thread's share of copying X to the stages, a group at a time. Eight lanes copy one line of 128 bytes.
template <int kThreads>
class GroupCopier {
 public:
  __device__ __forceinline__ GroupCopier(const half* x, u32 thread)
      : from_(x + (thread / 8 * kK + thread % 8 * 8)), row_(thread / 8), chunk_(thread % 8) {}

  __device__ __forceinline__ void start_next(u32 stage) {
#pragma unroll
    for (int i = 0; i < kM * kRowChunks / kThreads; ++i) {
      const int rows = i / 2 * kThreads / 8, line = i % 2;
      const u32 to = stage + stage_offset(row_ + rows % 8, chunk_) + rows / 8 * 8 * kRowBytes + 128 * line;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from_ + rows * kK + 64 * line)
                   : "memory");
    }
    from_ += kGroup;
  }

 private:
  const half* from_;
  u32 row_, chunk_;
};

__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int kPending>
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

/// The A fragments of kFragments * 16 rows, for one step.
template <int kFragments>
struct Activations {
  u32 a[kFragments][4];

  /// `rows` is the address of the first row in its stage.
  __device__ __forceinline__ void load(u32 rows, int step, u32 lane) {
    const u32 address = rows + stage_offset(lane % 16, 2 * step + lane / 16);
#pragma unroll
    for (int i = 0; i < kFragments; ++i) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(a[i][0]), "=r"(a[i][1]), "=r"(a[i][2]), "=r"(a[i][3])
                   : "r"(address + 16 * i * kRowBytes)
                   : "memory");
    }
  }
};

template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Vector {
  T at[kCount];
};

/// A lane's part of one group of kCount adjacent tiles, as it is in memory.
template <int kCount>
struct PackedTiles {
  Vector<u32, 4> words[kCount];
  Vector<half2, kCount / 2> scales;
  u32 zeros;  // a byte each
};

/// Reads two or four adjacent tiles of a block, a group at a time.
template <int kCount>
class TileReader {
 public:
  __device__ __forceinline__ TileReader(const uint4* weights, const half* scales, const u8* zeros, u32 tile,
                                        u32 lane)
      : weights_(weights + (tile * 32 + lane)) {
    const u32 column = tile / kTilesPerBlock * 32 + lane / 4 * kTilesPerBlock + tile % kTilesPerBlock;
    scales_ = scales + column;
    zeros_ = zeros + column;
  }

  __device__ __forceinline__ PackedTiles<kCount> read_next() {
    PackedTiles<kCount> tiles;
    tiles.scales = *reinterpret_cast<const Vector<half2, kCount / 2>*>(scales_);
    tiles.zeros = *reinterpret_cast<const std::conditional_t<kCount == 4, u32, std::uint16_t>*>(zeros_);
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      tiles.words[j] = bits_as<Vector<u32, 4>>(__ldcg(weights_ + j * 32));
    }
    weights_ += kTiles * 32;
    scales_ += kN;
    zeros_ += kN;
    return tiles;
  }

 private:
  const uint4* weights_;
  const half* scales_;
  const u8* zeros_;
};

/// One tile of one group, ready to give B fragments.
class Dequantiser {
 public:
  Dequantiser() = default;

  template <int kCount>
  __device__ __forceinline__ Dequantiser(const PackedTiles<kCount>& tiles, int j)
      : words_(tiles.words[j]),
        scale_(j % 2 == 0 ? __low2half2(tiles.scales.at[j / 2]) : __high2half2(tiles.scales.at[j / 2])),
        low_bias_(bits_as<half2>(__byte_perm(tiles.zeros, kPairOfMinus1024, 0x5050 + 0x0101 * j))),
        high_bias_(__hadd2(low_bias_, __float2half2_rn(1024 - 64))) {}

  /// A nibble put into the mantissa of 1024 reads as 1024 + q, or as 1024 + 16 * q four bits higher. So each
  /// pair of weights takes one LOP3, an exact subtraction, and the product with the scale.
  __device__ __forceinline__ uint2 fragment(int step) const {
    const u32 word = words_.at[step / 2] >> step % 2 * 8;
    const half2 low = __hadd2(into_mantissa<0x000f000f>(word), low_bias_);
    const half2 high = __hfma2(into_mantissa<0x00f000f0>(word), __float2half2_rn(1.0F / 16), high_bias_);
    return {bits_as<u32>(__hmul2(low, scale_)), bits_as<u32>(__hmul2(high, scale_))};
  }

 private:
  static constexpr u32 kPairOf1024 = 0x64006400, kPairOfMinus1024 = 0xe400e400;

  template <u32 kMask>
  static __device__ __forceinline__ half2 into_mantissa(u32 word) {
    u32 pair;  // word & kMask | kPairOf1024, which nvcc would split in two
    asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(pair) : "r"(word), "n"(kMask), "n"(kPairOf1024));
    return bits_as<half2>(pair);
  }

  Vector<u32, 4> words_;
  half2 scale_;
  half2 low_bias_;   // -(1024 + zero)
  half2 high_bias_;  // -(64 + zero)
};

/// The sums of kFragments * 16 rows by kCount tiles.
template <int kFragments, int kCount>
struct Sums {
  float d[kFragments][kCount][4] = {};

  __device__ __forceinline__ void add(const Activations<kFragments>& x, int tile, uint2 b) {
#pragma unroll
    for (int i = 0; i < kFragments; ++i) {
      float(&sum)[4] = d[i][tile];
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
          "{%0,%1,%2,%3};"
          : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
          : "r"(x.a[i][0]), "r"(x.a[i][1]), "r"(x.a[i][2]), "r"(x.a[i][3]), "r"(b.x), "r"(b.y));
    }
  }

  /// `corner` is the top left element in Y.
  __device__ __forceinline__ void store(half* corner, u32 lane) const {
    half* mine = corner + (lane / 4 * kN + lane % 4 * 8);
#pragma unroll
    for (int eighth = 0; eighth < 2 * kFragments; ++eighth) {
#pragma unroll
      for (int first = 0; first < kCount; first += kTilesPerBlock) {
        Vector<half2, kTilesPerBlock> row;
#pragma unroll
        for (int j = 0; j < kTilesPerBlock; ++j) {
          const float* pair = d[eighth / 2][first + j] + eighth % 2 * 2;
          row.at[j] = __floats2half2_rn(pair[0], pair[1]);
        }
        *reinterpret_cast<uint4*>(mine + 8 * eighth * kN + 8 * first) = bits_as<uint4>(row);
      }
    }
  }
};

}  // namespace w4a16
