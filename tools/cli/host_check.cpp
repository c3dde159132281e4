// A program built for AVX2 says so on a processor without it, in the place of an illegal instruction.
#include <cstdio>
#include <cstdlib>

#include "models/base/error.hpp"

#ifdef FIBER_AVX2
namespace {

/// Runs before any other constructor, which might already use it.
[[gnu::constructor(101)]] void check_host() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return;
  std::fputs(
      "error: this fiber was built for processors with AVX2, and this one lacks it\n"
      "  hint: build it on this machine, or with cmake -DFIBER_AVX2=OFF\n",
      stderr);
  std::_Exit(static_cast<int>(fiber::ExitStatus::kMissingProgram));
}

}  // namespace
#endif
