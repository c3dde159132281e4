#pragma once

#include <vector>

#include "models/control/profile.hpp"
#include "models/exec/program.hpp"

namespace fiber::control {

/// A kernel's instructions and the control flow between them. It points into the program.
struct Code {
  /// A computed branch may lead to any instruction that has a label, or that its neighbour does not lead to.
  explicit Code(const exec::Program& program);

  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(profiles.size()); }

  std::vector<Profile> profiles;
  std::vector<std::vector<unsigned>> successors;
  std::vector<std::vector<unsigned>> predecessors;
};

}  // namespace fiber::control
