fiber_library(fiber_compare . LINK fiber_report)
# One pass over nlohmann's header, and no time spent on optimising it for so little work.
set_target_properties(fiber_compare PROPERTIES UNITY_BUILD ON)
target_compile_options(fiber_compare PRIVATE $<$<CONFIG:Release>:-O1>)
