# The installed library: one archive of the public classes and all that is behind them, so that the tree's own
# libraries can come and go.
set(behind fiber_hw fiber_import fiber_models fiber_toolchain)
fiber_library(fiber_embed .)
foreach(library IN LISTS behind)
  target_sources(fiber_embed PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(fiber_embed PRIVATE $<BUILD_INTERFACE:${library}>)
endforeach()
target_include_directories(fiber_embed PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# For the installed target, cmake/package/fiber-config.cmake.in sets this, and the libraries.
target_compile_definitions(fiber_embed PUBLIC $<BUILD_INTERFACE:FIBER_DATA_FOLDER="${PROJECT_SOURCE_DIR}">)
target_compile_features(fiber_embed INTERFACE cxx_std_17)
set_target_properties(fiber_embed PROPERTIES OUTPUT_NAME fiber EXPORT_NAME fiber)
