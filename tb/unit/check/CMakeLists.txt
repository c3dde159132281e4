fiber_tests(check_tests . LINK fiber_hw)
if(BUILD_TESTING)
  target_sources(check_tests PRIVATE ../hw/timed_run.cpp)
endif()
