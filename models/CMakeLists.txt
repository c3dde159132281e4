fiber_library(fiber_models base isa numerics exec config launch LINK fmt::fmt)
target_link_libraries(fiber_models PRIVATE PkgConfig::hwy PkgConfig::toml)
