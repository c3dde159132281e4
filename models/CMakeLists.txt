fiber_library(fiber_models base isa numerics exec exec/ops check config control launch LINK fmt::fmt)
target_link_libraries(fiber_models PRIVATE PkgConfig::toml)
target_include_directories(fiber_models SYSTEM PRIVATE ${hwy_INCLUDE_DIRS})
fiber_use_host_vectors(fiber_models)

# Instruction semantics are loops over 32 lanes, for the vectoriser. Nothing reads the host's exception flags.
file(GLOB semantics CONFIGURE_DEPENDS exec/ops/*.cpp)
set_property(SOURCE exec/context.cpp launch/random.cpp numerics/mufu.cpp numerics/vector.cpp ${semantics} APPEND PROPERTY COMPILE_OPTIONS
             $<$<CONFIG:Release>:-O3> -fno-trapping-math -fno-math-errno)
