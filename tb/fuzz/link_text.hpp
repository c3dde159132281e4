#pragma once

#include <string>

#include "tb/fuzz/plan.hpp"

namespace fiber::fuzz {

/// The CUDA of one link. Within a role, `index` is the weft's and `values` are the fiber's.
struct LinkText {
  std::string declarations;  ///< at the top of the kernel
  std::string writer;        ///< before the writer's first item
  std::string reader;
  std::string send;  ///< one item, or a burst
  std::string receive;
  std::string finish;  ///< after the reader's last item
};

/// `name` starts the names of its variables.
LinkText text_of(const Scene& scene, const Link& link, const std::string& name);

}  // namespace fiber::fuzz
