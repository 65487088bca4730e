cmake_minimum_required(VERSION 3.19...4.0)
find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS $ENV{CUDA_HOME}/bin /usr/local/cuda/bin REQUIRED)
project(tally_tens LANGUAGES CXX CUDA)

find_package(cudasep 1.0 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(tally_core REQUIRED)
set(CUDASEP_RPATH "$ORIGIN/../nvidia/cu13/lib") # where pip puts the CUDA runtime

# The module is joined, since the core is.
add_library(kernels MODULE kernels.cu)
set_target_properties(kernels PROPERTIES PREFIX "" SUFFIX .abi3.so CUDA_SEPARABLE_COMPILATION ON)
target_compile_definitions(kernels PRIVATE Py_LIMITED_API=0x03090000)
target_link_libraries(kernels PRIVATE Python::Module tally::tally_core)
install(TARGETS kernels DESTINATION tally_tens)
