set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Files whose lane loops need the vectoriser ask for -O3 themselves.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(FIBER_WERROR "Treat compiler warnings as errors" OFF)

find_program(FIBER_CCACHE ccache)
if(FIBER_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${FIBER_CCACHE})
endif()

include(GNUInstallDirs)
set(FIBER_DATA_DESTINATION ${CMAKE_INSTALL_DATADIR}/fiber)

# fiber_path_to_data(VARIABLE FOLDER): the relative path from an installed folder to the installed data.
function(fiber_path_to_data variable folder)
  file(RELATIVE_PATH path ${folder} ${CMAKE_INSTALL_FULL_DATADIR}/fiber)
  set(${variable} ${path} PARENT_SCOPE)
endfunction()
