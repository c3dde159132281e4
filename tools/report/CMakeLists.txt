fiber_library(fiber_report . LINK fiber_models fiber_hw nlohmann_json::nlohmann_json)
set_property(SOURCE report.cpp PROPERTY COMPILE_DEFINITIONS FIBER_VERSION="${PROJECT_VERSION}")
