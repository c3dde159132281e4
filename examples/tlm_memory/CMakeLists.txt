# A project of its own, against an installed fiber: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(tlm_memory LANGUAGES CXX)

find_package(fiber 0.1 REQUIRED)

add_executable(tlm_memory main.cpp)
target_link_libraries(tlm_memory PRIVATE fiber::fiber)
