#pragma once

#include <cstdint>
#include <cstring>

#include "phases.cuh"

namespace fiber {
namespace detail {

inline constexpr unsigned kSubpartitionBytes = 512 * kRegisterBytes;

// A reference into the pool points at no memory: its address names a register.
__device__ __forceinline__ unsigned pool_offset(const void* part) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(part));
}

template <unsigned kWords>
__device__ __forceinline__ void read_pool(unsigned offset, unsigned (&w)[kWords]) {
  constexpr unsigned kMark = marks::kAddressOf<Kind::kPool>;
  if constexpr (kWords == 1) {
    w[0] = load_mark<Kind::kPool>(offset);
  } else if constexpr (kWords == 2) {
    asm volatile("ld.volatile.shared.v2.b32 {%0,%1}, [%2+%3];"
                 : "=r"(w[0]), "=r"(w[1])
                 : "r"(offset), "n"(kMark));
  } else {
    asm volatile("ld.volatile.shared.v4.b32 {%0,%1,%2,%3}, [%4+%5];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(offset), "n"(kMark));
  }
}

template <class Layout>
__host__ __device__ constexpr unsigned type_hash() {
  unsigned hash = 0;
  for (const char letter : __PRETTY_FUNCTION__) hash = 31 * hash + letter;
  return hash;
}

template <class Layout>
__device__ __forceinline__ Layout& pool_of(unsigned subpartition) {
  static_assert(sizeof(Layout) < kSubpartitionBytes, "a subpartition has only 512 registers");
  constexpr unsigned kHash = type_hash<Layout>();
  store_mark<Kind::kLayout>(sizeof(Layout), kHash);
  // nvcc takes a load from one address to give all lanes one value. It must not think so of the pool.
  const unsigned origin = load_fixed_mark<Kind::kZero>(kRegisterBytes * lane_id());
  return *reinterpret_cast<Layout*>(std::uintptr_t{origin + subpartition * kSubpartitionBytes});
}

template <class Part>
__host__ __device__ constexpr unsigned all_registers() {
  static_assert(sizeof(Part) <= 32 * kRegisterBytes, "one wait or set covers at most 32 registers");
  return ~0U >> (32 - sizeof(Part) / kRegisterBytes);
}

}  // namespace detail

/// A T for each lane, in one, two or four shared registers. Lane i reads what a lane i wrote.
template <class T>
class alignas(sizeof(T)) Shared {
 public:
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16, "a shared value has 4, 8 or 16 bytes");

  /// It exists only as a member of the pool.
  Shared() = delete;
  Shared(const Shared&) = delete;

  __device__ __forceinline__ operator T() const {
    unsigned words[kWords];
    detail::read_pool(detail::pool_offset(this), words);
    T value;
    memcpy(&value, words, sizeof value);
    return value;
  }

  __device__ __forceinline__ Shared& operator=(const T& value) {
    unsigned words[kWords];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned i = 0; i < kWords; ++i) {
      detail::store_mark<marks::Kind::kPool>(detail::pool_offset(&registers_[i]), words[i]);
    }
    return *this;
  }
  __device__ __forceinline__ Shared& operator=(const Shared& other) { return *this = static_cast<T>(other); }

 private:
  static constexpr unsigned kWords = sizeof(T) / detail::kRegisterBytes;
  unsigned registers_[kWords];
};

/// A register that is there only for its empty and full bits.
using Token = Shared<unsigned>;

/// The pool in this weft's subpartition. Layout is a struct of Shared members and arrays of them; a kernel
/// has one such type, and each subpartition holds one copy.
template <class Layout>
__device__ __forceinline__ Layout& pool() {
  return detail::pool_of<Layout>(subpartition());
}

/// The pool in subpartition `index` % 4, to read: FIBER has no remote writes. Its bits can be set from
/// anywhere.
template <class Layout>
__device__ __forceinline__ const Layout& pool(unsigned index) {
  return detail::pool_of<Layout>(index);
}

// Each register has an empty and a full bit, and starts empty. These act on a part of a pool that lies within
// an aligned block of 32 registers: on all of it, or on its register i for each bit i of `mask`.

/// Blocks until all are full.
template <class Part>
__device__ __forceinline__ void wait_full(const Part& part, unsigned mask = detail::all_registers<Part>()) {
  detail::weft_mark<marks::Kind::kWaitFull>(detail::pool_offset(&part), mask);
}
/// Blocks until all are empty.
template <class Part>
__device__ __forceinline__ void wait_empty(const Part& part, unsigned mask = detail::all_registers<Part>()) {
  detail::weft_mark<marks::Kind::kWaitEmpty>(detail::pool_offset(&part), mask);
}
/// Blocks until all are full, and claims them: they are neither full nor empty until they are set.
template <class Part>
__device__ __forceinline__ void take_full(const Part& part, unsigned mask = detail::all_registers<Part>()) {
  detail::weft_mark<marks::Kind::kTakeFull>(detail::pool_offset(&part), mask);
}
/// Blocks until all are empty, and claims them.
template <class Part>
__device__ __forceinline__ void take_empty(const Part& part, unsigned mask = detail::all_registers<Part>()) {
  detail::weft_mark<marks::Kind::kTakeEmpty>(detail::pool_offset(&part), mask);
}
/// Makes them full, after this weft's earlier accesses to the pool and to shared memory.
template <class Part>
__device__ __forceinline__ void set_full(const Part& part, unsigned mask = detail::all_registers<Part>()) {
  detail::weft_mark<marks::Kind::kSetFull>(detail::pool_offset(&part), mask);
}
/// Makes them empty, after this weft's earlier accesses to the pool and to shared memory.
template <class Part>
__device__ __forceinline__ void set_empty(const Part& part, unsigned mask = detail::all_registers<Part>()) {
  detail::weft_mark<marks::Kind::kSetEmpty>(detail::pool_offset(&part), mask);
}

}  // namespace fiber
