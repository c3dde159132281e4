fiber_tests(silicon_tests . LINK fiber_under_test)

# CTest lists the cases again only when the program is newer than its list.
if(BUILD_TESTING)
  file(GLOB launches CONFIGURE_DEPENDS */launch*.toml)
  set_property(TARGET silicon_tests PROPERTY LINK_DEPENDS ${launches})
endif()
