#pragma once

#include "tools/cli/run.hpp"

namespace fiber::cli {

/// Simulates the run, and writes the page and the trace that its options ask for. After a KernelFault the
/// trace holds the cycles up to it, and there is no page.
void simulate_watched(Run& run, const RunOptions& options);

}  // namespace fiber::cli
