function(fiber_target_defaults target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # A fused multiply-add that the source did not ask for would make results depend on the host.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         -ffp-contract=off $<$<BOOL:${FIBER_WERROR}>:-Werror>)
endfunction()

# Most of a small file's time, in the compiler and in clang-tidy, goes to its headers. The files of a batch share
# their unnamed namespaces, so tests whose names would clash have one named after their file.
function(fiber_compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# fiber_library(NAME FOLDERS... [LINK libraries...]): a static library of the .cpp files in those folders.
function(fiber_library target)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  list(TRANSFORM ARG_UNPARSED_ARGUMENTS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} STATIC ${sources})
  fiber_target_defaults(${target})
  target_link_libraries(${target} PUBLIC ${ARG_LINK})
endfunction()

# fiber_tests(NAME FOLDERS... [LINK libraries...]): a GoogleTest program of the .cpp files in those folders.
# CTest starts each test in a process of its own.
function(fiber_tests target)
  if(NOT BUILD_TESTING)
    return()
  endif()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  list(TRANSFORM ARG_UNPARSED_ARGUMENTS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${target} ${sources})
  fiber_target_defaults(${target})
  # Tests spend their time in the libraries; optimising the tests themselves only slows the build.
  target_compile_options(${target} PRIVATE -O0)
  fiber_compile_in_batches(${target})
  target_compile_definitions(${target} PRIVATE FIBER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()
