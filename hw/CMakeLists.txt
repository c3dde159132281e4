fiber_library(fiber_hw . core tensor memory fiber LINK fiber_models PkgConfig::systemc)
fiber_use_host_vectors(fiber_hw)
