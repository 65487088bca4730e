# find_package(cudasep) has the effect of including cudasep.cmake.
include("${CMAKE_CURRENT_LIST_DIR}/../../cudasep/cudasep.cmake")
