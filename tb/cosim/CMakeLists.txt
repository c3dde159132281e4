fiber_library(fiber_cosim . bench LINK fiber_hw fiber_toolchain Threads::Threads ${CMAKE_DL_LIBS})
fiber_use_host_vectors(fiber_cosim)
