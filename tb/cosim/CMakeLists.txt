fiber_library(fiber_cosim . LINK fiber_hw fiber_toolchain)
