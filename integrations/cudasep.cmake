# Puts cudasep-link before the host link of every program and shared library of a CMake project:
#
#   cmake -DCMAKE_PROJECT_INCLUDE=PREFIX/share/cudasep/cudasep.cmake ...
#
# A project can also include() it after project(). The variable CUDASEP_LINK_OPTIONS, and the target
# property of that name, are lists of further options for cudasep-link.
include_guard(GLOBAL)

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

# The launcher is pasted as shell text into a rule, where <NAME> would be a placeholder.
function(_cudasep_quote result)
  set(text "")
  foreach(word IN LISTS ARGN)
    string(REPLACE "'" "'\\''" word "${word}")
    string(REPLACE "<" "''<''" word "${word}")
    if(CMAKE_GENERATOR MATCHES Ninja)
      string(REPLACE "$" "$$" word "${word}")
    endif()
    string(APPEND text " '${word}'")
  endforeach()
  string(STRIP "${text}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(_cudasep_launch_link target directory)
  set(command "${CUDASEP_LINK}")

  # Where cudasep-cc is the compiler, both programs find the real nvcc in the same way.
  get_directory_property(nvcc DIRECTORY "${directory}" DEFINITION CMAKE_CUDA_COMPILER)
  get_filename_component(resolved "${nvcc}" REALPATH)
  if(nvcc AND NOT resolved MATCHES "/cudasep-cc$")
    list(APPEND command "--cudasep-nvcc=${nvcc}")
  endif()

  get_target_property(type ${target} TYPE)
  get_property(resolves TARGET ${target} PROPERTY CUDA_RESOLVE_DEVICE_SYMBOLS)
  if(type STREQUAL "SHARED_LIBRARY" AND NOT "${resolves}" STREQUAL "" AND NOT resolves)
    list(APPEND command --cudasep-role=deferred)
  endif()

  get_property(options TARGET ${target} PROPERTY CUDASEP_LINK_OPTIONS)
  _cudasep_quote(launcher ${command} ${CUDASEP_LINK_OPTIONS} ${options})

  # The project's own launcher, from the target, a directory or the global scope, stays in front.
  get_property(earlier TARGET ${target} PROPERTY RULE_LAUNCH_LINK)
  if(NOT earlier)
    get_property(earlier DIRECTORY "${directory}" PROPERTY RULE_LAUNCH_LINK)
  endif()
  if(NOT earlier)
    get_property(earlier GLOBAL PROPERTY RULE_LAUNCH_LINK)
  endif()
  string(STRIP "${earlier} ${launcher}" launcher)
  set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "${launcher}")
endfunction()

function(_cudasep_visit directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      _cudasep_launch_link(${target} "${directory}")
    endif()
    # A section for each function lets cudasep-link bind exactly those that reach the device.
    if(NOT type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
      set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS
        "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-ffunction-sections$<COMMA>-fdata-sections>")
    endif()
  endforeach()
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    _cudasep_visit("${subdirectory}")
  endforeach()
endfunction()

# Targets and their properties are complete only when the whole project has been read.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _cudasep_visit "${CMAKE_SOURCE_DIR}")
cmake_policy(POP)
