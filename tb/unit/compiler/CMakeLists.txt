fiber_tests(compiler_tests . LINK fiber_compiler fiber_hw fiber_under_test)
if(BUILD_TESTING)
  set_target_properties(compiler_tests PROPERTIES UNITY_BUILD ON)
endif()
