# Knows nothing of cudasep.
cmake_minimum_required(VERSION 3.19)
project(two_libraries LANGUAGES CXX CUDA)
set(example ${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/two-libraries)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "${OWN_LAUNCHER}")

add_library(common STATIC ${example}/common.cu)
add_subdirectory(libraries)

add_executable(main ../../scenarios/main.cpp)
target_link_libraries(main PRIVATE a b)
