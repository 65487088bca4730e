# Puts cudasep-link before the host link of every program and shared library of a CMake project:
#
#   cmake -DCMAKE_PROJECT_INCLUDE=PREFIX/share/cudasep/cudasep.cmake ...
#
# A project can also include() it after project(), or call find_package(cudasep). docs/cmake.md describes
# cudasep_add_group(), and CUDASEP_ROLE, CUDASEP_INCREMENTAL and CUDASEP_LINK_OPTIONS, each of which is both
# a variable and a target property.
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

# The environment at the time of configuring counts, so that a later build does not depend on it.
foreach(_cudasep_name CUDASEP_ROLE CUDASEP_INCREMENTAL)
  if(NOT DEFINED ${_cudasep_name} AND NOT "$ENV{${_cudasep_name}}" STREQUAL "")
    set(${_cudasep_name} "$ENV{${_cudasep_name}}" CACHE STRING "See cudasep's docs/cmake.md")
  endif()
endforeach()

# The target's property, else the variable as its directory has it.
function(_cudasep_setting result target name)
  get_property(value TARGET ${target} PROPERTY ${name})
  if("${value}" STREQUAL "")
    get_target_property(directory ${target} SOURCE_DIR)
    get_directory_property(value DIRECTORY "${directory}" DEFINITION ${name})
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# The members are joined libraries that need the hub, and the hub needs them all, so loading one loads the
# group. The hub is linked last, and stores the image.
function(cudasep_add_group name)
  cmake_parse_arguments(PARSE_ARGV 1 group "" "" MEMBERS)
  if(NOT group_MEMBERS OR group_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cudasep: write cudasep_add_group(NAME MEMBERS library...)")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_hub.cu")
  if(CXX IN_LIST languages)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_hub.cpp")
  endif()
  file(CONFIGURE OUTPUT "${source}" CONTENT "")
  add_library(${name} SHARED "${source}")
  set_target_properties(${name} PROPERTIES CUDASEP_GROUP ${name} CUDASEP_ROLE joined
    CUDA_SEPARABLE_COMPILATION OFF CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
  set_property(TARGET ${name} APPEND PROPERTY CUDASEP_LINK_OPTIONS --cudasep-store-image)
  set_property(TARGET ${name} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  set_property(TARGET ${name} APPEND PROPERTY LINK_OPTIONS "LINKER:--no-as-needed")
  foreach(member IN LISTS group_MEMBERS)
    _cudasep_add_member(${name} ${member})
  endforeach()
endfunction()

function(_cudasep_add_member hub member)
  if(TARGET ${member})
    get_target_property(aliased ${member} ALIASED_TARGET)
    if(aliased)
      set(member ${aliased})
    endif()
    get_target_property(type ${member} TYPE)
    get_target_property(imported ${member} IMPORTED)
    get_target_property(earlier ${member} CUDASEP_GROUP)
  endif()
  if(imported OR NOT type MATCHES "^(SHARED|MODULE)_LIBRARY$")
    message(FATAL_ERROR "cudasep: '${member}' in the group ${hub} is no SHARED or MODULE library of this project. "
      "Call add_library() first; an archive comes in through the members that link it.")
  elseif(earlier)
    message(FATAL_ERROR "cudasep: '${member}' is in the groups ${earlier} and ${hub}. Make them one group.")
  endif()
  set_target_properties(${member} PROPERTIES CUDASEP_GROUP ${hub} CUDASEP_ROLE joined CUDA_SEPARABLE_COMPILATION ON)
  set_property(TARGET ${member} APPEND PROPERTY LINK_OPTIONS
    "$<HOST_LINK:--cudasep-member=$<TARGET_SONAME_FILE_NAME:${hub}>>")
  set_property(TARGET ${member} APPEND PROPERTY BUILD_RPATH "$<TARGET_FILE_DIR:${hub}>")
  set_property(TARGET ${member} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  if(type STREQUAL "SHARED_LIBRARY")
    target_link_libraries(${hub} PUBLIC ${member})
    set_property(TARGET ${member} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
      "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:CUDASEP_GROUP>,${hub}>>:$<TARGET_NAME:${hub}>>")
  else()
    # CMake does not link against a plugin, and gives it no soname.
    set_property(TARGET ${member} APPEND PROPERTY LINK_OPTIONS "$<HOST_LINK:LINKER:-soname,$<TARGET_FILE_NAME:${member}>>")
    set_property(TARGET ${hub} APPEND PROPERTY LINK_OPTIONS "$<TARGET_FILE:${member}>")
    set_property(TARGET ${hub} APPEND PROPERTY LINK_DEPENDS "$<TARGET_FILE:${member}>")
    set_property(TARGET ${hub} APPEND PROPERTY BUILD_RPATH "$<TARGET_FILE_DIR:${member}>")
    add_dependencies(${hub} ${member})
  endif()
endfunction()

# Host code names other libraries' kernels and variables, which CUDA 13 would hide. This goes for the archives
# that the target holds, too.
function(_cudasep_compile_for_joining target)
  get_property(done TARGET ${target} PROPERTY _CUDASEP_COMPILED_FOR_JOINING)
  if(done)
    return()
  endif()
  set_property(TARGET ${target} PROPERTY _CUDASEP_COMPILED_FOR_JOINING TRUE)
  set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS
    "$<$<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<VERSION_GREATER_EQUAL:$<CUDA_COMPILER_VERSION>,13>>:-device-entity-has-hidden-visibility=false>")
  get_property(runtime TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY)
  if(NOT runtime)
    set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY Shared)
  endif()
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    if(TARGET "${library}")
      get_target_property(aliased ${library} ALIASED_TARGET)
      if(aliased)
        set(library ${aliased})
      endif()
      get_target_property(type ${library} TYPE)
      get_target_property(imported ${library} IMPORTED)
      if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$" AND NOT imported)
        _cudasep_compile_for_joining(${library})
      endif()
    endif()
  endforeach()
endfunction()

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
  _cudasep_setting(role ${target} CUDASEP_ROLE)
  if(NOT role STREQUAL "joined" AND type STREQUAL "SHARED_LIBRARY" AND NOT "${resolves}" STREQUAL "" AND NOT resolves)
    set(role deferred)
  endif()
  if(role)
    list(APPEND command "--cudasep-role=${role}")
  endif()

  # Where everything is joined, a group only has to be loaded together.
  get_property(group TARGET ${target} PROPERTY CUDASEP_GROUP)
  if(group AND NOT CUDASEP_ROLE STREQUAL "joined")
    list(APPEND command "--cudasep-group=${group}")
  endif()
  _cudasep_setting(incremental ${target} CUDASEP_INCREMENTAL)
  if(incremental)
    list(APPEND command --cudasep-incremental)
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
      _cudasep_setting(role ${target} CUDASEP_ROLE)
      if(role STREQUAL "joined")
        _cudasep_compile_for_joining(${target})
      endif()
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
