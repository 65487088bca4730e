cmake_minimum_required(VERSION 3.19)
project(counter CXX CUDA)
find_package(cudasep REQUIRED)

add_library(core SHARED ../counter/core.cu)
add_library(a SHARED ../counter/a.cu)
add_library(b MODULE ../counter/b.cu)
target_link_libraries(a PRIVATE core)
target_link_libraries(b PRIVATE core)
cudasep_add_group(hub MEMBERS core a b)

install(TARGETS hub core a b EXPORT counter DESTINATION lib)
install(EXPORT counter NAMESPACE counter:: FILE counter-config.cmake DESTINATION lib/cmake/counter)
