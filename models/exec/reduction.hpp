// How atomics and bulk reductions combine a value with the one in memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/exec/effects.hpp"
#include "models/numerics/format.hpp"

namespace fiber::exec {

struct ReducedType {
  unsigned bytes = 4;
  bool is_signed = false;     ///< of an integer
  numerics::Format format{};  ///< all zero for an integer
  bool flushes = false;       ///< subnormal operands and sums

  [[nodiscard]] bool is_float() const { return format.exponent_bits != 0; }
};

inline numerics::Bits combine_integers(Reduction reduction, const ReducedType& type, numerics::Bits old,
                                       numerics::Bits value) {
  const numerics::Bits bias = type.is_signed ? numerics::Bits{1} << (8 * type.bytes - 1) : 0;
  const bool less = (old ^ bias) < (value ^ bias);
  switch (reduction) {
    case Reduction::kAdd: return old + value;
    case Reduction::kMin: return less ? old : value;
    case Reduction::kMax: return less ? value : old;
    case Reduction::kInc: return old < value ? old + 1 : 0;
    case Reduction::kDec: return old == 0 || old > value ? value : old - 1;
    case Reduction::kAnd: return old & value;
    case Reduction::kOr: return old | value;
    default: return old ^ value;
  }
}

ReducedType reduced_type(MapElement element);

/// Combines the whole elements in `bytes` bytes of `source` into those at `target`.
void reduce(Reduction reduction, const ReducedType& type, void* target, const void* source,
            std::size_t bytes);

}  // namespace fiber::exec
