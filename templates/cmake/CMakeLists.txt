# An ordinary CUDA project: nothing here names cudasep. The Makefile beside it passes cudasep's module.
cmake_minimum_required(VERSION 3.19)
project(geometry LANGUAGES CXX CUDA)

set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# One runtime for the whole process, so that main sees the libraries' launch errors.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)

# Device code that ends up in both shared libraries.
add_library(power STATIC power.cu)

foreach(shape IN ITEMS square cube)
  add_library(${shape} SHARED ${shape}.cu)
  target_link_libraries(${shape} PRIVATE power)
endforeach()

find_package(CUDAToolkit REQUIRED)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE square cube CUDA::cudart)
