// How many fibers run, who they are, and which of them run what.
#pragma once

#include "marks.cuh"

namespace fiber {

/// `value` as lane 0 has it. Use it for a pool index or a condition that the compiler cannot see to be the
/// same in all lanes.
__device__ __forceinline__ unsigned uniform(unsigned value) { return __shfl_sync(~0U, value, 0); }

// nvcc may merge and hoist reads of the ids, even across a setfibernum. Where that could matter, `fiber
// compile` builds the source a second time with FIBER_FRESH_IDS, and each call then reads its id anew.
#ifdef FIBER_FRESH_IDS
inline constexpr bool kFreshIds = true;
#else
inline constexpr bool kFreshIds = false;
#endif

inline constexpr unsigned kMaxWefts = 256;

/// This weft's number.
__device__ __forceinline__ unsigned weft() {
  const unsigned number = kFreshIds ? detail::load_mark<marks::Kind::kWeftId>(0)
                                    : detail::load_fixed_mark<marks::Kind::kWeftId>(0);
  __builtin_assume(number < kMaxWefts);
  return number;
}
/// This fiber's place in its weft.
__device__ __forceinline__ unsigned lane() {
  if (!kFreshIds) return detail::lane_id();
  return detail::load_mark<marks::Kind::kFiberId>(detail::kRegisterBytes * detail::lane_id()) % kLanes;
}
/// This fiber's number, below count(). After a setfibernum it replaces threadIdx.x.
__device__ __forceinline__ unsigned id() { return weft() * kLanes + lane(); }
/// The number of fibers. After a setfibernum it replaces blockDim.x.
__device__ __forceinline__ unsigned count() { return detail::load_mark<marks::Kind::kFiberCount>(0); }
/// Where this weft runs.
__device__ __forceinline__ unsigned subpartition() { return weft() % kSubpartitions; }

/// Waits for all fibers, then goes on with `fibers` of them, those that have returned included. The number is
/// a constant, and a multiple of 32 up to 8192. Variables keep their values, or the compiler says why one
/// cannot.
__device__ __forceinline__ void setfibernum(unsigned fibers) {
  detail::weft_mark<marks::Kind::kSetFiberNum>(0, fibers);
  // A loop that never runs keeps ptxas from turning a branch round this into guards, which would mix the
  // registers of two phases.
  while (kFreshIds && count() == 0) {
  }
}

template <unsigned kFibers>
__device__ __forceinline__ void setfibernum() {
  static_assert(kFibers % kLanes == 0 && kFibers >= kLanes && kFibers <= kMaxWefts * kLanes,
                "the number of fibers is a multiple of 32, from 32 to 8192");
  setfibernum(kFibers);
}

/// Wefts kFirst to kFirst + kWefts - 1 call `body(index)`, with index from 0. Only they get the registers it
/// needs.
template <unsigned kFirst, unsigned kWefts, class Body>
__device__ __forceinline__ void role(Body body) {
  static_assert(kWefts > 0 && kFirst + kWefts <= kMaxWefts, "a role has some of the wefts 0 to 255");
  const unsigned index = weft() - kFirst;
  if (index < kWefts) {
    detail::store_mark<marks::Kind::kRole>(detail::kRegisterBytes * kFirst, kWefts);
    body(index);
  }
}

}  // namespace fiber
