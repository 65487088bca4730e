# Puts cudasep-link before the host link of every program and shared library of a CMake project:
#
#   cmake -DCMAKE_PROJECT_INCLUDE=PREFIX/share/cudasep/cudasep.cmake ...
#
# A project can also include() it after project(), call find_package(cudasep), or add cudasep's source folder.
# docs/build-systems.md describes cudasep_add_group() and the settings. The work is done by the files in cmake/.

# Two parts of a project may each bring a copy of cudasep. The first serves both.
if(COMMAND cudasep_add_group)
  return()
endif()

if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "cudasep: this module needs CMake 3.19. With an older one, set CMAKE_CUDA_COMPILER to cudasep-cc.")
endif()
if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
  message(FATAL_ERROR "cudasep: the ${CMAKE_GENERATOR} generator has no link launchers. Use Ninja or Unix Makefiles.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.19)

# The installation that holds this file, then PATH, then the checkout that holds it.
find_program(CUDASEP_LINK cudasep-link
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../bin"
  PATHS "${CMAKE_CURRENT_LIST_DIR}/../build/bin"
  NO_CMAKE_FIND_ROOT_PATH
  DOC "The cudasep-link program")
if(NOT CUDASEP_LINK)
  message(FATAL_ERROR "cudasep: cudasep-link was not found. Run make in cudasep's checkout, or set CUDASEP_LINK.")
endif()

# For add_test() and custom commands, where the program may not be on PATH.
get_filename_component(_cudasep_programs "${CUDASEP_LINK}" DIRECTORY)
add_executable(cudasep::cudasep IMPORTED GLOBAL)
set_property(TARGET cudasep::cudasep PROPERTY IMPORTED_LOCATION "${_cudasep_programs}/cudasep")

foreach(_cudasep_part settings libraries roles groups compile link consumers directories)
  include("${CMAKE_CURRENT_LIST_DIR}/cmake/${_cudasep_part}.cmake")
endforeach()

# Called once for each target of the project, when all of the project has been read.
function(_cudasep_set_up_target target)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
    return()
  endif()
  _cudasep_set_up_compiles(${target})
  if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    _cudasep_set_up_link(${target})
  endif()
  _cudasep_set_up_consumers(${target})
endfunction()

_cudasep_read_environment()
_cudasep_watch_directories()
cmake_policy(POP)
