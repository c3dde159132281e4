fiber_tests(cli_tests . LINK fiber_under_test)
if(BUILD_TESTING)
  target_compile_definitions(cli_tests PRIVATE FIBER_CMAKE="${CMAKE_COMMAND}" FIBER_BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()
