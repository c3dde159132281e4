fiber_library(fiber_import . LINK fiber_models fiber_toolchain)
target_link_libraries(fiber_import PRIVATE PkgConfig::elf)
fiber_compile_in_batches(fiber_import)
