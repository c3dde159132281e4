fiber_library(fiber_cosim . bench LINK fiber_hw fiber_toolchain Threads::Threads ${CMAKE_DL_LIBS})

# Compiled on demand with each twin, and not with the program.
install(DIRECTORY shim DESTINATION ${FIBER_DATA_DESTINATION}/tb/cosim)
