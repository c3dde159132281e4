fiber_library(fiber_compiler . LINK fiber_models)
target_link_libraries(fiber_compiler PRIVATE fiber_import fiber_toolchain)
# The passes are many small files over the same headers, and quick enough at -O1.
option(FIBER_UNITY_PASSES "Compile the passes in batches: quicker at first, slower after an edit" ON)
set_target_properties(fiber_compiler PROPERTIES UNITY_BUILD ${FIBER_UNITY_PASSES} UNITY_BUILD_BATCH_SIZE 16)
target_compile_options(fiber_compiler PRIVATE $<$<CONFIG:Release>:-O1>)
