fiber_library(fiber_ppa . LINK fiber_cosim fiber_report fiber_toolchain Threads::Threads)
