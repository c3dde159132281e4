#include "tools/compiler/pool_access.hpp"

#include <functional>
#include <numeric>

namespace fiber::compiler {

unsigned Tensor::elements(std::size_t depth) const {
  return std::accumulate(extents.begin() + static_cast<std::ptrdiff_t>(depth), extents.end(), 1U,
                         std::multiplies{});
}

std::vector<unsigned> Tensor::subscripts_of(unsigned element) const {
  std::vector<unsigned> subscripts(extents.size());
  for (std::size_t d = extents.size(); d-- > 0; element /= extents[d]) subscripts[d] = element % extents[d];
  return subscripts;
}

std::vector<const Access*> Pool::accesses_to(unsigned tensor) const {
  std::vector<const Access*> result;
  for (const Access& access : accesses) {
    if (access.tensor == tensor) result.push_back(&access);
  }
  return result;
}

}  // namespace fiber::compiler
