fiber_library(fiber_profile . LINK fiber_report)
set_target_properties(fiber_profile PROPERTIES UNITY_BUILD ON)
include(${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake)
fiber_embed_text(fiber_profile page.html page.css page.js)
