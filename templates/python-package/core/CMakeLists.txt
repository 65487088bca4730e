cmake_minimum_required(VERSION 3.19...4.0)
find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS $ENV{CUDA_HOME}/bin /usr/local/cuda/bin REQUIRED)
project(tally_core LANGUAGES CXX CUDA)

find_package(cudasep 1.0 REQUIRED)
set(CUDASEP_RPATH "$ORIGIN/../nvidia/cu13/lib") # where pip puts the CUDA runtime

add_library(tally_core SHARED core.cu)
set_target_properties(tally_core PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDASEP_ROLE joined)

# The wheel holds a CMake package, which the modules' builds find in site-packages.
install(TARGETS tally_core EXPORT tally DESTINATION tally_core INCLUDES DESTINATION tally_core)
install(FILES core.cuh DESTINATION tally_core)
install(EXPORT tally NAMESPACE tally:: FILE tally_core-config.cmake DESTINATION tally_core/cmake)
