fiber_library(fiber_hw . core tensor memory fiber LINK fiber_models PkgConfig::systemc)
fiber_use_host_vectors(fiber_hw)

# A cycle is many small calls between units. Compiled as one file, they are inlined.
file(GLOB cycle CONFIGURE_DEPENDS core/*.cpp tensor/*.cpp memory/*.cpp fiber/*.cpp)
list(FILTER cycle EXCLUDE REGEX "/(l2|memory_port)\\.cpp$")
set_source_files_properties(${cycle} PROPERTIES UNITY_GROUP cycle)
set_target_properties(fiber_hw PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(fiber_hw PRIVATE $<$<CONFIG:Release>:-O3>)
