pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

fiber_library(fiber_toolchain . LINK fiber_models)
target_link_libraries(fiber_toolchain PRIVATE PkgConfig::nettle)

fiber_path_to_data(data_from_program ${CMAKE_INSTALL_FULL_BINDIR})
file(REAL_PATH ${PROJECT_BINARY_DIR} build_tree)
set_property(SOURCE folders.cpp PROPERTY COMPILE_DEFINITIONS FIBER_DATA_FROM_PROGRAM="${data_from_program}"
             FIBER_BUILD_TREE="${build_tree}" FIBER_SOURCE_TREE="${PROJECT_SOURCE_DIR}")
