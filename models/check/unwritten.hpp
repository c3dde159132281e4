// Finds values that depend on a register which nothing has written.
#pragma once

#include <memory>

#include "models/control/code.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

/// Both must outlive it.
std::unique_ptr<exec::ObserverFactory> unwritten_check(const exec::Program& program,
                                                       const control::Code& code);

}  // namespace fiber::check
