// Where a value matters: what an instruction with effects beyond registers takes from each of its sources.
#pragma once

#include <cstdint>
#include <string_view>

#include "models/control/profile.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

struct Use {
  LaneMask lanes = 0;
  std::uint32_t bits = ~std::uint32_t{0};
  std::string_view role;  ///< follows "uses it ", as in "in an address"
};

Use use_of(const exec::Step& step, const isa::Statement& text, const control::Access& source);

}  // namespace fiber::check
