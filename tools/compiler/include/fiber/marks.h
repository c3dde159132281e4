// How fiber.cuh speaks to `fiber compile` through nvcc, which knows nothing of FIBER.
//
// A mark is a volatile access to shared memory, far above any that exists. nvcc keeps such accesses in order,
// with their width, guard and run-time index. Each kind of mark has a span of addresses, and its argument
// counts from the middle of the span, since nvcc may move a constant of either sign out of an index.
#pragma once

namespace fiber::marks {

enum class Kind : unsigned char {
  kPool,  ///< loads or stores the pool register at byte `argument`
  // These store a mask of pool registers, counted from byte `argument`.
  kWaitFull,
  kTakeFull,
  kWaitEmpty,
  kTakeEmpty,
  kSetFull,
  kSetEmpty,
  kSetFiberNum,  ///< stores the number of fibers
  kRole,         ///< stores a number of wefts: only so many, from weft `argument` / 4 on, come here
  kLayout,       ///< stores a hash of the pool's type, which has `argument` bytes
  // These load what they name.
  kZero,
  kWeftId,
  kFiberId,
  kFiberCount,
};

inline constexpr unsigned kKinds = static_cast<unsigned>(Kind::kFiberCount) + 1;
inline constexpr unsigned kFirstAddress = 0x400000;
inline constexpr unsigned kSpan = 0x20000;

template <Kind kKind>
inline constexpr unsigned kAddressOf = kFirstAddress + static_cast<unsigned>(kKind) * kSpan + kSpan / 2;

}  // namespace fiber::marks
