cmake_minimum_required(VERSION 3.22)
project(fiber VERSION 0.1.0 DESCRIPTION "A cycle-level model of a GPU SM, with FIBER" LANGUAGES CXX)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/HostVectors.cmake)
include(cmake/Targets.cmake)
include(CTest)

add_subdirectory(models)
add_subdirectory(hw)
add_subdirectory(tb)
add_subdirectory(tools)

include(cmake/Install.cmake)
include(cmake/Package.cmake)
