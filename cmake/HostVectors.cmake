# On x86 the simulator is much faster with AVX2, FMA and BMI, and gives the same results.
include(CheckCXXSourceRuns)
if(NOT CMAKE_CROSSCOMPILING)
  check_cxx_source_runs([[int main() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                                              __builtin_cpu_supports("bmi2") ? 0 : 1; }]] FIBER_HOST_HAS_AVX2)
endif()
option(FIBER_AVX2 "Build for x86-64-v3: processors since Haswell and Zen" ${FIBER_HOST_HAS_AVX2})

function(fiber_use_host_vectors target)
  if(FIBER_AVX2)
    target_compile_options(${target} PRIVATE -march=x86-64-v3 $<$<CXX_COMPILER_ID:GNU>:-mtune=znver3>)
  endif()
endfunction()
