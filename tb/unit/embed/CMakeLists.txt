fiber_tests(embed_tests . LINK fiber_embed fiber_under_test PkgConfig::systemc)
if(BUILD_TESTING)
  # SystemC's headers are most of the time that these take to compile.
  set_target_properties(embed_tests PROPERTIES UNITY_BUILD ON)
endif()
