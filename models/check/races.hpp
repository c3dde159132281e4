// Finds accesses to one register or byte of shared memory, one of them a write, that nothing puts in order.
#pragma once

#include <memory>

#include "models/control/code.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

/// Both must outlive it.
std::unique_ptr<exec::ObserverFactory> race_check(const exec::Program& program, const control::Code& code);

}  // namespace fiber::check
