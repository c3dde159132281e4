fiber_tests(numerics_tests . LINK fiber_models)

add_executable(numerics_benchmark EXCLUDE_FROM_ALL benchmark/main.cpp)
fiber_target_defaults(numerics_benchmark)
target_link_libraries(numerics_benchmark PRIVATE fiber_models)
