# fiber_embed_text(TARGET FILES...): lets the target's sources say #include "FILE.inc" for a string literal of each.
function(fiber_embed_text target)
  foreach(name IN LISTS ARGN)
    file(READ ${name} text)
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
