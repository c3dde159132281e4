fiber_library(fiber_sweep . LINK fiber_compare fiber_study)
set_target_properties(fiber_sweep PROPERTIES UNITY_BUILD ON)
target_compile_options(fiber_sweep PRIVATE $<$<CONFIG:Release>:-O1>)
