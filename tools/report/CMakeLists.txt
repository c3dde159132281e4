fiber_library(fiber_report . LINK fiber_models fiber_hw nlohmann_json::nlohmann_json)
include(${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake)
fiber_embed_text(fiber_report style.css)
set_property(SOURCE report.cpp PROPERTY COMPILE_DEFINITIONS FIBER_VERSION="${PROJECT_VERSION}")
