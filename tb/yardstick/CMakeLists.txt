add_executable(yardstick EXCLUDE_FROM_ALL main.cpp)
fiber_target_defaults(yardstick)
target_link_libraries(yardstick PRIVATE PkgConfig::systemc fmt::fmt)
