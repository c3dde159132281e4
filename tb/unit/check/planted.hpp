// Kernels that must pass a check, and fail it once any one of their marked lines is taken out.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/control/code.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check::test {

using Check = std::unique_ptr<exec::ObserverFactory> (*)(const exec::Program&, const control::Code&);

struct Planted {
  std::string name;
  /// A line that starts with "?" is needed. One that starts with "+" is a fault, and is left out but for its
  /// own trial. R0 holds the thread's id, R1 the weft's, R2 the lane's times 4, and R6 and R7 an address for
  /// the thread.
  std::string code;
  std::string finding;  ///< a regular expression for part of the message; none if no line is marked
  unsigned wefts = 2;
  std::string config = "h100-fiber";
};

/// Weft i runs `roles[i]` and exits. Any further wefts run the last.
std::string by_weft(const std::vector<std::string>& roles);

/// Both without time and on the timed SM.
void expect_findings(Check check, const std::vector<Planted>& cases);

}  // namespace fiber::check::test
