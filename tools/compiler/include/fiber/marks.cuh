// The accesses that carry marks (marks.h).
#pragma once

#include "marks.h"

namespace fiber {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kSubpartitions = 4;

namespace detail {

using marks::Kind;

inline constexpr unsigned kRegisterBytes = 4;

template <Kind kKind>
__device__ __forceinline__ void store_mark(unsigned argument, unsigned value) {
  asm volatile("st.volatile.shared.b32 [%0+%1], %2;" ::"r"(argument), "n"(marks::kAddressOf<kKind>),
               "r"(value)
               : "memory");
}

template <Kind kKind>
__device__ __forceinline__ unsigned load_mark(unsigned argument) {
  unsigned value;
  asm volatile("ld.volatile.shared.b32 %0, [%1+%2];"
               : "=r"(value)
               : "r"(argument), "n"(marks::kAddressOf<kKind>));
  return value;
}

// For what never changes, so that nvcc may merge the loads.
template <Kind kKind>
__device__ __forceinline__ unsigned load_fixed_mark(unsigned argument) {
  unsigned value;
  asm("ld.volatile.shared.b32 %0, [%1+%2];" : "=r"(value) : "r"(argument), "n"(marks::kAddressOf<kKind>));
  return value;
}

__device__ __forceinline__ unsigned lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  __builtin_assume(lane < kLanes);
  return lane;
}

// For what a weft does as one. __syncwarp gathers its lanes, and keeps memory accesses on their own side.
template <Kind kKind>
__device__ __forceinline__ void weft_mark(unsigned argument, unsigned value) {
  __syncwarp();
  store_mark<kKind>(argument, value);
  __syncwarp();
}

}  // namespace detail
}  // namespace fiber
