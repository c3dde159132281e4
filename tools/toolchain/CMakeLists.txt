pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

fiber_library(fiber_toolchain . LINK fiber_models)
target_link_libraries(fiber_toolchain PRIVATE PkgConfig::nettle)

file(RELATIVE_PATH data_from_program /${CMAKE_INSTALL_BINDIR} /${FIBER_DATA_DESTINATION})
set_property(SOURCE folders.cpp PROPERTY COMPILE_DEFINITIONS
             FIBER_DATA_FROM_PROGRAM="${data_from_program}" FIBER_DATA_IN_SOURCE="${PROJECT_SOURCE_DIR}")

install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/rtl
        ${PROJECT_SOURCE_DIR}/workloads DESTINATION ${FIBER_DATA_DESTINATION} PATTERN __pycache__ EXCLUDE)
