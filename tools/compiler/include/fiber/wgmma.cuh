// Hopper's asynchronous matrix products, with A or B straight from a pool.
//
//   float d[kN / 2];
//   wgmma::fence(d);
//   wgmma::multiply<wgmma::f16>(d, a, tiles[slot]);
//   wgmma::commit();
//   fiber::set_empty(tiles[slot], fiber::after_wgmma);
//   wgmma::wait<0>(d);
#pragma once

#include <cstdint>
#include <type_traits>

#include "pool.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#error "wgmma needs Hopper: compile with --config h100-fiber"
#endif

namespace fiber {

/// As the last argument of set_full or set_empty: the weft goes on, and the set happens once the products
/// that it has issued are over.
inline constexpr detail::AfterProducts after_wgmma;

namespace wgmma {

/// The type of A's and B's elements. A product is 32 bytes of them deep.
enum Input { f16, bf16, tf32, e4m3, e5m2, s8, u8 };

/// The bytes of a row within which 16-byte pieces trade places, as TMA writes them.
enum class swizzle { none, bytes128, bytes64, bytes32 };

/// A matrix in shared memory, made of core matrices of 8 rows of 16 bytes.
struct descriptor {
  /// `leading` and `stride` are PTX's byte offsets. With no swizzle, they lead to the next core matrix along
  /// k, and along m or n.
  __device__ __forceinline__ descriptor(const void* start, unsigned leading, unsigned stride,
                                        swizzle mode = swizzle::none)
      : bits(field(static_cast<unsigned>(__cvta_generic_to_shared(start))) | field(leading) << 16 |
             field(stride) << 32 | static_cast<std::uint64_t>(mode) << 62) {}

  /// The same layout, from so many bytes further on.
  [[nodiscard]] __device__ __forceinline__ descriptor advanced(unsigned bytes) const {
    descriptor moved = *this;
    moved.bits += bytes / 16;
    return moved;
  }

  std::uint64_t bits;

 private:
  __device__ __forceinline__ static std::uint64_t field(unsigned bytes) { return bytes / 16 % 0x4000; }
};

/// A matrix of 16-bit elements whose rows run along m or n, and not along k.
struct transposed {
  descriptor matrix;
};

}  // namespace wgmma

namespace detail {

/// Keeps nvcc from moving accesses to them past this point.
__device__ __forceinline__ void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
__device__ __forceinline__ void pin(int& value) { asm volatile("" : "+r"(value)::"memory"); }
__device__ __forceinline__ void pin(unsigned& value) { asm volatile("" : "+r"(value)::"memory"); }
__device__ __forceinline__ void pin(uint4& a) { pin(a.x), pin(a.y), pin(a.z), pin(a.w); }
template <class Element, unsigned kCount>
__device__ __forceinline__ void pin(Element (&values)[kCount]) {
#pragma unroll
  for (Element& value : values) pin(value);
}

template <unsigned kWords>
__device__ __forceinline__ std::uint64_t descriptor_of(wgmma::descriptor matrix) {
  return matrix.bits;
}
template <unsigned kWords>
__device__ __forceinline__ std::uint64_t descriptor_of(wgmma::transposed operand) {
  return operand.matrix.bits;
}

/// To nvcc a part of a pool is a matrix in shared memory, whose descriptor's low word a mark loads. kWords is
/// 0 for A.
template <unsigned kWords, class Element, unsigned kDepth, unsigned... kExtents>
__device__ __forceinline__ std::uint64_t descriptor_of(const part<Element, kDepth, kExtents...>& tile) {
  unsigned low;
  tile.place.mark_subscripts();
  if constexpr (kWords == 0) {
    static_assert(sizeof...(kExtents) == 0 && sizeof(Element) == 16,
                  "A in a pool is one element of 16 bytes");
    asm volatile("{ .reg .b32 unused<3>; ld.volatile.shared.v4.b32 {%0,unused0,unused1,unused2}, [%1+%2]; }"
                 : "=r"(low)
                 : "r"(tile.place.tensor), "n"(marks::kAddressOf<Kind::kFragment>));
  } else {
    static_assert((sizeof(Element) * ... * kExtents) == kWords * kRegisterBytes,
                  "B in a pool is a part of N / 4 registers, such as uint2[N / 8]");
    low = load_mark<Kind::kTile>(tile.place.tensor + kRegisterBytes * kDepth);
  }
  return std::uint64_t{marks::kTileStrideBytes / 16} << 32 | low;
}

/// What starts a line of PTX: nothing, or a comment.
template <bool kWanted>
inline constexpr char kOnlyIf[] = {kWanted ? ' ' : '/', kWanted ? ' ' : '/', 0};

template <wgmma::Input kInput>
inline constexpr char kTypes[] = "k16.f32.f16.f16";
template <>
inline constexpr char kTypes<wgmma::bf16>[] = "k16.f32.bf16.bf16";
template <>
inline constexpr char kTypes<wgmma::tf32>[] = "k8.f32.tf32.tf32";
template <>
inline constexpr char kTypes<wgmma::e4m3>[] = "k32.f32.e4m3.e4m3";
template <>
inline constexpr char kTypes<wgmma::e5m2>[] = "k32.f32.e5m2.e5m2";
template <>
inline constexpr char kTypes<wgmma::s8>[] = "k32.s32.s8.s8";
template <>
inline constexpr char kTypes<wgmma::u8>[] = "k32.s32.u8.u8";

// An asm statement has a fixed list of operands. So this one has the most that a product can have, in lines
// of 4, 4, 8, 16, 32 and 64 accumulators, and turns the lines that it does not need into comments.
inline constexpr unsigned kMostAccumulators = 128;

/// Calls `visit(operand, accumulator)` for the accumulators from kFirst on, whose line starts at operand
/// kLine.
template <unsigned kCount, unsigned kLine = 0, unsigned kFirst = 0, class Visit>
__device__ __forceinline__ void for_each_operand(Visit visit) {
  constexpr unsigned kSize = kLine == 0 ? 4 : (kCount - 4) & kLine;
#pragma unroll
  for (unsigned i = 0; i != kSize; ++i) visit(kLine + i, kFirst + i);
  if constexpr (kFirst + kSize < kCount)
    for_each_operand<kCount, kLine == 0 ? 4 : 2 * kLine, kFirst + kSize>(visit);
}

// clang-format off
#define FIBER_4(c, i) c(d[i]), c(d[i + 1]), c(d[i + 2]), c(d[i + 3])
#define FIBER_16(c, i) FIBER_4(c, i), FIBER_4(c, i + 4), FIBER_4(c, i + 8), FIBER_4(c, i + 12)
#define FIBER_64(c, i) FIBER_16(c, i), FIBER_16(c, i + 16), FIBER_16(c, i + 32), FIBER_16(c, i + 48)
#define FIBER_PRODUCT(c) asm volatile( \
    "{ .reg .pred accumulates; setp.ne.b32 accumulates, %134, 0;\n" \
    "wgmma.mma_async.sync.aligned.m64n%135%136 {%0,%1,%2,%3\n" \
    "%137 ,%4,%5,%6,%7\n" \
    "%138 ,%8,%9,%10,%11,%12,%13,%14,%15\n" \
    "%139 ,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31\n" \
    "%140 ,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
         ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63\n" \
    "%141 ,%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79" \
         ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95" \
         ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
         ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127\n" \
    "%142 }, {%128,%129,%130,%131}\n" \
    "%143 }, %132\n" \
    ", %133, accumulates\n" \
    "%144 , 1, 1\n" \
    "%145 , %147\n" \
    "%146 , %148\n" \
    "; }" \
    : FIBER_64(c, 0), FIBER_64(c, 64) \
    : "r"(fragment.x), "r"(fragment.y), "r"(fragment.z), "r"(fragment.w), "l"(a), "l"(b), "r"(accumulates), \
      "n"(2 * kCount), "C"(kTypes<kInput>), "C"(kOnlyIf<(kMore & 4) != 0>), "C"(kOnlyIf<(kMore & 8) != 0>), \
      "C"(kOnlyIf<(kMore & 16) != 0>), "C"(kOnlyIf<(kMore & 32) != 0>), "C"(kOnlyIf<(kMore & 64) != 0>), \
      "C"(kOnlyIf<kLocalA>), "C"(kOnlyIf<!kLocalA>), "C"(kOnlyIf<(kInput < wgmma::s8)>), \
      "C"(kOnlyIf<kInput <= wgmma::bf16 && !kLocalA>), "C"(kOnlyIf<kInput <= wgmma::bf16>), \
      "n"(int{std::is_same_v<OperandA, wgmma::transposed>}), \
      "n"(int{std::is_same_v<OperandB, wgmma::transposed>}) \
    : "memory")
// clang-format on

template <wgmma::Input kInput, unsigned kCount, class OperandA, class OperandB, class Element>
__device__ __forceinline__ void issue(Element (&d)[kMostAccumulators], uint4 fragment, std::uint64_t a,
                                      std::uint64_t b, unsigned accumulates) {
  constexpr bool kLocalA = std::is_same_v<OperandA, uint4>;
  constexpr unsigned kMore = kCount - 4;
  if constexpr (std::is_same_v<Element, float>) {
    FIBER_PRODUCT("+f");
  } else {
    FIBER_PRODUCT("+r");
  }
}

#undef FIBER_4
#undef FIBER_16
#undef FIBER_64
#undef FIBER_PRODUCT

}  // namespace detail

namespace wgmma {

/// Goes before the first product, and after any other access to the accumulators or A fragments that it is
/// given.
template <class... Registers>
__device__ __forceinline__ void fence(Registers&... registers) {
  (detail::pin(registers), ...);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Makes a group of the products since the last one.
__device__ __forceinline__ void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits until at most kGroups are under way. Give it the accumulators that the code then reads.
template <unsigned kGroups, class... Registers>
__device__ __forceinline__ void wait(Registers&... registers) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kGroups) : "memory");
  (detail::pin(registers), ...);
}

/// Lets later products see this fiber's ordinary writes to shared memory. A pool needs none.
__device__ __forceinline__ void fence_shared() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Starts d += A B, or d = A B, for the four wefts of a warpgroup: 64 rows, and N = 2 * kCount columns.
///
/// `a` is a descriptor, or this weft's 16 rows as an mma.sync fragment: a uint4, or an element of a pool.
/// `b` is a descriptor, or a part of a pool that holds an mma.sync fragment for each 8 columns.
template <Input kInput, class Element, unsigned kCount, class OperandA, class OperandB>
__device__ __forceinline__ void multiply(Element (&d)[kCount], const OperandA& a, const OperandB& b,
                                         bool accumulates = true) {
  constexpr bool kAInRegisters = std::is_same_v<OperandA, uint4>;
  constexpr bool kATransposed = std::is_same_v<OperandA, transposed>,
                 kBTransposed = std::is_same_v<OperandB, transposed>;
  static_assert(std::is_same_v<Element, std::conditional_t<kInput >= s8, int, float>>,
                "accumulators are floats, or ints for s8 and u8");
  static_assert(kCount % 4 == 0 && kCount <= detail::kMostAccumulators, "N is a multiple of 8, up to 256");
  static_assert(kInput <= bf16 || !(kATransposed || kBTransposed), "only f16 and bf16 can be transposed");
  Element all[detail::kMostAccumulators] = {};
  detail::for_each_operand<kCount>([&](unsigned operand, unsigned i) { all[operand] = d[i]; });
  if constexpr (kAInRegisters) {
    detail::issue<kInput, kCount, OperandA, OperandB>(all, a, 0, detail::descriptor_of<kCount / 2>(b),
                                                      accumulates);
  } else {
    const std::uint64_t a_descriptor = detail::descriptor_of<0>(a);
    detail::issue<kInput, kCount, OperandA, OperandB>(all, {}, a_descriptor,
                                                      detail::descriptor_of<kCount / 2>(b), accumulates);
  }
  detail::for_each_operand<kCount>([&](unsigned operand, unsigned i) { d[i] = all[operand]; });
}

}  // namespace wgmma
}  // namespace fiber
