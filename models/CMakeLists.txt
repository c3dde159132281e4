fiber_library(fiber_models base isa numerics exec exec/ops check config control launch LINK fmt::fmt)
target_link_libraries(fiber_models PRIVATE PkgConfig::hwy PkgConfig::toml)

# Instruction semantics are loops over 32 lanes, for the vectoriser.
file(GLOB semantics CONFIGURE_DEPENDS exec/ops/*.cpp)
set_property(SOURCE exec/context.cpp ${semantics} APPEND PROPERTY COMPILE_OPTIONS -O3)
