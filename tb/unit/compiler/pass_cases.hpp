// Tests of passes, as small listings before and after. Marks in them are as fiber/marks.h lays them out:
//   0x4f0000 setfibernum   0x510000 a role   0x570000 the weft's id   0x590000 the fiber's
#pragma once

#include <span>
#include <vector>

#include "tools/compiler/passes.hpp"

namespace fiber::compiler {

using Pass = void (*)(Function&);

struct PassCase {
  const char* name;
  std::vector<Pass> passes;
  const char* before;
  /// Virtual registers are numbered in order of appearance. It has control bits if it has a semicolon. Null:
  /// as before. After "error: ", a part of the message that the passes must throw.
  const char* after;
  isa::Architecture architecture = isa::Architecture::kSm80;
};

/// Makes each case a test. A file of cases so needs none of GoogleTest's headers, and builds quickly.
struct PassSuite {
  PassSuite(const char* name, std::span<const PassCase> cases);
};

/// Turns the marks that are not on tensors into instructions.
void lower(Function& function);

}  // namespace fiber::compiler
