# Gives a CMake project cudasep with nothing installed, through add_subdirectory() or FetchContent. It builds the programs
# while CMake reads this file, and then has the effect of find_package(cudasep). docs/install.md has the details.
cmake_minimum_required(VERSION 3.19...4.0)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  message(FATAL_ERROR "cudasep: this file is for add_subdirectory() and FetchContent. To build cudasep itself, run make.")
endif()
if(COMMAND cudasep_add_group) # the project has cudasep already
  return()
endif()

# The programs run during the build, so a cross compiler and the project's flags are not for them.
function(_cudasep_build_programs folder)
  find_program(CUDASEP_MAKE NAMES gmake make NO_CMAKE_FIND_ROOT_PATH DOC "GNU Make, which builds cudasep's programs")
  if(NOT CUDASEP_MAKE)
    message(FATAL_ERROR "cudasep: building its programs needs GNU Make. Install it, or set CUDASEP_BIN to ready ones.")
  endif()

  set(default_CC cc)
  set(default_CFLAGS -O2)
  if(NOT CMAKE_CROSSCOMPILING)
    set(default_PKG_CONFIG_PATH "$ENV{PKG_CONFIG_PATH}")
  endif()
  set(variables "")
  foreach(name CC CPPFLAGS CFLAGS LDFLAGS PKG_CONFIG PKG_CONFIG_PATH)
    if(DEFINED ${name}_FOR_BUILD)
      list(APPEND variables "${name}=${${name}_FOR_BUILD}")
    elseif(DEFINED ENV{${name}_FOR_BUILD})
      list(APPEND variables "${name}=$ENV{${name}_FOR_BUILD}")
    else()
      list(APPEND variables "${name}=${default_${name}}")
    endif()
  endforeach()

  execute_process(COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/mk/cudasep/build-tools" "${CUDASEP_MAKE}" "${folder}" ${variables}
    RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "cudasep: its programs could not be built; the errors are above. CC_FOR_BUILD names the C "
      "compiler for this machine, and CUDASEP_BIN a folder of ready programs.")
  endif()
  file(GLOB_RECURSE sources "${CMAKE_CURRENT_SOURCE_DIR}/src/*.[ch]")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} Makefile)
endfunction()

# Lays out what an installation has, so that find_package(cudasep) elsewhere in the project finds this copy.
function(_cudasep_offer_package share)
  configure_file(VERSION "${share}/cudasep/VERSION" COPYONLY)
  configure_file(integrations/cudasep-config-version.cmake "${share}/cmake/cudasep/cudasep-config-version.cmake" COPYONLY)
  file(CONFIGURE OUTPUT "${share}/cmake/cudasep/cudasep-config.cmake" CONTENT "# The module has been read already.\n")
  set(cudasep_DIR "${share}/cmake/cudasep" CACHE PATH "The folder of cudasep's CMake package" FORCE)
endfunction()

if(NOT CUDASEP_BIN)
  _cudasep_build_programs("${CMAKE_CURRENT_BINARY_DIR}/tools")
  set(CUDASEP_BIN "${CMAKE_CURRENT_BINARY_DIR}/tools/build/bin")
elseif(NOT IS_ABSOLUTE "${CUDASEP_BIN}" OR NOT EXISTS "${CUDASEP_BIN}/cudasep-link")
  message(FATAL_ERROR "cudasep: CUDASEP_BIN is '${CUDASEP_BIN}'. Give the full path of the folder that holds cudasep-link.")
endif()
set(CUDASEP_LINK "${CUDASEP_BIN}/cudasep-link" CACHE FILEPATH "The cudasep-link program" FORCE)
include(integrations/cudasep.cmake)
_cudasep_offer_package("${CMAKE_CURRENT_BINARY_DIR}/share")
