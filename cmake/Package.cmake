# The Debian package, which scripts/package makes.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The fiber maintainers" CACHE STRING "The package's maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cycle-level model of a GPU streaming multiprocessor")
set(CPACK_PACKAGE_DESCRIPTION
"fiber runs real SASS on a SystemC model of one SM, and reports its outputs,
cycles and stalls. It also models FIBER, in which threads share the SM's
registers. The RTL of FIBER's units runs in lockstep with the model, and gives
their area, clock and power.

This package holds the program, its workloads and manual, and a static library
that puts the SM into a SystemC platform.")
if(FIBER_AVX2)
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\n\nIt needs a processor with AVX2 (x86-64-v3).")
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(for_cosim g++ verilator)
set(for_ppa opensta qflow-tech-osu018 yosys)
set(for_library libelf-dev libfmt-dev libsystemc-dev libtomlplusplus-dev nettle-dev pkgconf)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${for_cosim} ${for_ppa} ${for_library})
set(CPACK_DEBIAN_PACKAGE_SUGGESTS cmake)

include(CPack)
