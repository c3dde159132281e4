#include "models/exec/reduction.hpp"

#include <cstring>

#include "models/numerics/scalar.hpp"

namespace fiber::exec {
namespace {

using numerics::Bits;

Bits combine_floats(Reduction reduction, const ReducedType& type, Bits old, Bits value) {
  const numerics::Format format = type.format;
  if (reduction == Reduction::kMin) return numerics::minimum(format, old, value);
  if (reduction == Reduction::kMax) return numerics::maximum(format, old, value);
  // Unlike DADD, it leaves a signalling NaN as it is.
  if (format == numerics::kF64 && (is_nan(format, value) || is_nan(format, old)))
    return is_nan(format, value) ? value : old;
  const auto flush = [&](Bits x) { return type.flushes ? flush_subnormal(format, x) : x; };
  return flush(numerics::add(format, flush(old), flush(value)));
}

}  // namespace

ReducedType reduced_type(MapElement element) {
  using enum MapElement;
  ReducedType type{.bytes = bytes_of(element),
                   .is_signed = element == kS32 || element == kS64,
                   .flushes = element == kF32Ftz};
  if (is_float(element)) type.format = numerics::kF32;
  if (element == kF16) type.format = numerics::kF16;
  if (element == kBf16) type.format = numerics::kBf16;
  if (element == kF64) type.format = numerics::kF64;
  return type;
}

void reduce(Reduction reduction, const ReducedType& type, void* target, const void* source,
            std::size_t bytes) {
  const auto combine = type.is_float() ? combine_floats : combine_integers;
  for (std::size_t offset = 0; offset + type.bytes <= bytes; offset += type.bytes) {
    std::byte* element = static_cast<std::byte*>(target) + offset;
    Bits old = 0;
    Bits value = 0;
    std::memcpy(&old, element, type.bytes);
    std::memcpy(&value, static_cast<const std::byte*>(source) + offset, type.bytes);
    value = combine(reduction, type, old, value);
    std::memcpy(element, &value, type.bytes);
  }
}

}  // namespace fiber::exec
