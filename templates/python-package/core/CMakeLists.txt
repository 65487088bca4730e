cmake_minimum_required(VERSION 3.19)
project(tally_core LANGUAGES CXX CUDA)

add_library(tally_core SHARED core.cu)
set_target_properties(tally_core PROPERTIES CUDA_SEPARABLE_COMPILATION ON INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib")
install(TARGETS tally_core DESTINATION tally_core)
install(FILES core.cuh DESTINATION tally_core)
