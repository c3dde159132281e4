// Control bits that are too weak for a dependence, along the path that each weft runs.
#pragma once

#include <memory>

#include "models/control/code.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

/// It points into both.
std::unique_ptr<exec::ObserverFactory> weak_bits_check(const exec::Program& program,
                                                       const control::Code& code);

}  // namespace fiber::check
