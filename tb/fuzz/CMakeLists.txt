if(BUILD_TESTING)
  fiber_library(fiber_fuzz . LINK fiber_compiler fiber_hw fiber_toolchain)
  set_target_properties(fiber_fuzz PROPERTIES UNITY_BUILD ON)
  target_compile_options(fiber_fuzz PRIVATE $<$<CONFIG:Release>:-O1>)

  add_executable(fuzz_compiler program/main.cpp)
  fiber_target_defaults(fuzz_compiler)
  set_target_properties(fuzz_compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz_compiler PRIVATE fiber_fuzz)

  fiber_library(fiber_random_statements statements LINK fiber_models)
  fiber_library(fiber_fuzz_readers readers LINK fiber_random_statements fiber_hw fiber_import)
  set_target_properties(fiber_fuzz_readers PROPERTIES UNITY_BUILD ON)
  target_compile_definitions(fiber_fuzz_readers PRIVATE FIBER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # The mutators' own branches would pass for progress.
  foreach(target fiber_random_statements fiber_fuzz_readers)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>
                           $<$<BOOL:${FIBER_LIBFUZZER}>:-fno-sanitize-coverage=inline-8bit-counters,pc-table>)
  endforeach()
endif()

if(FIBER_LIBFUZZER)
  add_executable(fuzz_reader readers/program/main.cpp)
  fiber_target_defaults(fuzz_reader)
  set_target_properties(fuzz_reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz_reader PRIVATE fiber_fuzz_readers)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
endif()
