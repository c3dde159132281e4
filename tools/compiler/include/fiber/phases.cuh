// How many fibers run, who they are, and which of them run what.
#pragma once

#include "marks.cuh"

namespace fiber {

/// `value` as lane 0 has it. Use it for a pool index or a condition that the compiler cannot see to be the
/// same in all lanes.
__device__ __forceinline__ unsigned uniform(unsigned value) { return __shfl_sync(~0U, value, 0); }

/// This fiber's number, below count(). After a setfibernum it replaces threadIdx.x.
__device__ __forceinline__ unsigned id() {
  return detail::load_fixed_mark<marks::Kind::kFiberId>(detail::kRegisterBytes * detail::lane_id());
}
/// The number of fibers. After a setfibernum it replaces blockDim.x.
__device__ __forceinline__ unsigned count() { return detail::load_mark<marks::Kind::kFiberCount>(0); }
/// id() / 32.
__device__ __forceinline__ unsigned weft() { return detail::load_fixed_mark<marks::Kind::kWeftId>(0); }
/// id() % 32.
__device__ __forceinline__ unsigned lane() { return detail::lane_id(); }
/// Where this weft runs.
__device__ __forceinline__ unsigned subpartition() { return weft() % kSubpartitions; }

/// Waits for all fibers, then goes on with kFibers of them. The pool, its bits and memory keep their
/// contents. Local variables do not, unless they follow from the kernel's parameters and blockIdx alone.
template <unsigned kFibers>
__device__ __forceinline__ void setfibernum() {
  static_assert(kFibers % kLanes == 0 && kFibers >= kLanes && kFibers <= 8192,
                "the number of fibers is a multiple of 32, from 32 to 8192");
  detail::weft_mark<marks::Kind::kSetFiberNum>(0, kFibers);
}

/// Wefts kFirst to kFirst + kWefts - 1 call `body(index)`, with index from 0. Only they get the registers it
/// needs.
template <unsigned kFirst, unsigned kWefts, class Body>
__device__ __forceinline__ void role(Body body) {
  static_assert(kWefts > 0 && kFirst + kWefts <= 256, "a role has some of the wefts 0 to 255");
  const unsigned index = weft() - kFirst;
  if (index < kWefts) {
    detail::store_mark<marks::Kind::kRole>(detail::kRegisterBytes * kFirst, kWefts);
    body(index);
  }
}

}  // namespace fiber
