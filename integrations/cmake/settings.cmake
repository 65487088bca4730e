# Reads a target's settings, such as CUDASEP_ROLE.
#
# A setting may be a generator expression, whose value CMake knows only after this module has run. So what depends on a
# setting is a *condition*: 0, 1, or an expression that gives one of them. The functions here work out the plain cases,
# so that a project without expressions gets plain commands.

# The environment at the time of configuring counts, so that a later build does not depend on it.
function(_cudasep_read_environment)
  foreach(name CUDASEP_ROLE CUDASEP_INCREMENTAL CUDASEP_LTO CUDASEP_LINK_OPTIONS)
    if(NOT DEFINED ${name} AND NOT "$ENV{${name}}" STREQUAL "")
      set(${name} "$ENV{${name}}" CACHE STRING "See cudasep's docs/build-systems.md")
    endif()
  endforeach()
  if(NOT DEFINED CUDASEP_LTO)
    option(CUDASEP_LTO "Compile and link relocatable device code with nvcc's -dlto" OFF)
  endif()
endfunction()

# A variable, as the target's directory has it.
function(_cudasep_variable result target name)
  get_target_property(directory ${target} BINARY_DIR)
  get_directory_property(value DIRECTORY "${directory}" DEFINITION ${name})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# The target's property, else the variable, in lower case.
function(_cudasep_setting result target name)
  get_property(value TARGET ${target} PROPERTY ${name})
  if("${value}" STREQUAL "")
    _cudasep_variable(value ${target} ${name})
  endif()
  string(STRIP "${value}" value)
  if(value MATCHES "\\$<")
    # The expression is also evaluated for other targets, such as this one's archives, and is kept in lists.
    string(REGEX REPLACE "\\$<TARGET_PROPERTY:([A-Za-z0-9_]+)>" "$<TARGET_PROPERTY:${target},\\1>" value "${value}")
    string(REPLACE ";" "$<SEMICOLON>" value "${value}")
    set(value "$<LOWER_CASE:${value}>")
  else()
    string(TOLOWER "${value}" value)
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# The condition that an on-or-off setting is on.
function(_cudasep_switch result target name)
  _cudasep_setting(value ${target} ${name})
  if(value MATCHES "\\$<")
    set(${result} "$<BOOL:${value}>" PARENT_SCOPE)
  elseif(value MATCHES "^(1|on|yes|y|true)$")
    set(${result} 1 PARENT_SCOPE)
  elseif(value MATCHES "^(0|off|no|n|false|ignore|.*notfound|)$")
    set(${result} 0 PARENT_SCOPE)
  else()
    message(FATAL_ERROR "cudasep: ${name} of ${target}: '${value}' means neither on nor off. Write ON or OFF.")
  endif()
endfunction()

# The condition that a setting's value is the given word.
function(_cudasep_equals result value word)
  if(value MATCHES "\\$<")
    set(${result} "$<STREQUAL:${value},${word}>" PARENT_SCOPE)
  elseif("${value}" STREQUAL "${word}")
    set(${result} 1 PARENT_SCOPE)
  else()
    set(${result} 0 PARENT_SCOPE)
  endif()
endfunction()

# The condition that one of the other arguments holds.
function(_cudasep_any result)
  set(conditions 0 ${ARGN})
  list(REMOVE_ITEM conditions 0)
  list(REMOVE_DUPLICATES conditions)
  list(JOIN conditions "," terms)
  if("1" IN_LIST conditions)
    set(${result} 1 PARENT_SCOPE)
  elseif(terms STREQUAL "")
    set(${result} 0 PARENT_SCOPE)
  else()
    set(${result} "$<OR:${terms}>" PARENT_SCOPE)
  endif()
endfunction()

# One of two texts, by a condition. Either may be a list.
function(_cudasep_choose result condition if_true if_false)
  if(condition STREQUAL "1")
    set(${result} "${if_true}" PARENT_SCOPE)
  elseif(condition STREQUAL "0")
    set(${result} "${if_false}" PARENT_SCOPE)
  else()
    set(${result} "$<${condition}:${if_true}>$<$<NOT:${condition}>:${if_false}>" PARENT_SCOPE)
  endif()
endfunction()

# Appends the other arguments to a target's property, where the condition holds.
function(_cudasep_append_if condition target property)
  foreach(item IN LISTS ARGN)
    if(condition STREQUAL "1")
      set_property(TARGET ${target} APPEND PROPERTY ${property} "${item}")
    elseif(NOT condition STREQUAL "0")
      set_property(TARGET ${target} APPEND PROPERTY ${property} "$<${condition}:${item}>")
    endif()
  endforeach()
endfunction()
