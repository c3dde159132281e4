#pragma once

#include "hw/fiber/contracts.hpp"

namespace fiber::hw {

class SelectorModel {
 public:
  using Contract = Selector;

  explicit SelectorModel(Selector::Params /*params*/ = {}) {}

  static void step(const Selector::In& in, Selector::Out& out);
};

/// Where an operand of a weft in subpartition `home` is.
constexpr Selector::Location locate(unsigned home, unsigned window, unsigned view, Selector::Name name) {
  if (!name.valid) return {};
  if (name.shared) {
    const auto address = static_cast<RegisterAddress>((view + name.index) % kVectorRegisters);
    return {.valid = true, .address = address, .remote = subpartition_of(address) != home};
  }
  const unsigned offset = window + name.index;
  const unsigned address = home * kRegistersPerSubpartition + offset % kRegistersPerSubpartition;
  return {.valid = true,
          .address = static_cast<RegisterAddress>(address),
          .outside = offset >= kRegistersPerSubpartition};
}

}  // namespace fiber::hw
