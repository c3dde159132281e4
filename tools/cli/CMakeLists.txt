file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The linker keeps the first copy of a template that it meets, and main.cpp's are not optimised.
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_executable(fiber ${sources} main.cpp)
fiber_target_defaults(fiber)
set_target_properties(fiber PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 takes several times as long to compile optimised, and runs once.
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS -O0)
target_link_libraries(fiber PRIVATE
  CLI11::CLI11
  fiber_compiler
  fiber_cosim
  fiber_gates
  fiber_hw
  fiber_import
  fiber_ppa
  fiber_profile
  fiber_report
  fiber_study
  fiber_sweep
  fiber_toolchain
)
set_property(SOURCE host_check.cpp PROPERTY COMPILE_DEFINITIONS $<$<BOOL:${FIBER_AVX2}>:FIBER_AVX2>)
