# The library has no device link; the program does one for both. This works with plain nvcc.
cmake_minimum_required(VERSION 3.19)
project(deferred LANGUAGES CXX CUDA)
set(example ${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/two-libraries)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)

add_library(parts OBJECT ${example}/a.cu ${example}/b.cu ${example}/common.cu)
add_library(both SHARED $<TARGET_OBJECTS:parts>)
set_target_properties(both PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS OFF)

add_executable(main ../../scenarios/main.cpp)
set_target_properties(main PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON LINKER_LANGUAGE CUDA)
target_link_options(main PRIVATE "$<DEVICE_LINK:$<TARGET_OBJECTS:parts>>")
find_package(CUDAToolkit REQUIRED)
target_link_libraries(main PRIVATE both CUDA::cudart)
