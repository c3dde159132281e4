#include "tools/cli/run.hpp"

namespace fiber::cli {

void simulate_with_rtl(const RunOptions& /*options*/, exec::Grid& /*grid*/, report::RunResult& /*result*/) {
  throw InputError({}, "this build has no RTL to run in lockstep");
}

}  // namespace fiber::cli
