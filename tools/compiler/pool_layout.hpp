// Where a tensor's elements lie among its registers.
#pragma once

#include "tools/compiler/pool_access.hpp"

namespace fiber::compiler {

/// A view is a multiple of this, and so is the step of a subscript that is known only at run time.
inline constexpr unsigned kViewStep = 4;
/// The registers of one wait or set lie in an aligned block of so many.
inline constexpr unsigned kBitBlock = 32;

/// From register 0 of each subpartition that it has elements in; with no homes, from register 0 of the SM.
Layout layout_of(const Tensor& tensor, const std::vector<const Access*>& accesses);

/// The first register of an element, or of the part that fewer subscripts lead to.
unsigned register_of(const Layout& layout, const std::vector<unsigned>& subscripts);

}  // namespace fiber::compiler
