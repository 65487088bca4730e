// The project's variables, as cudasep.mk hands them over: a line "=NAME=VALUE" for each that is defined.
#pragma once
#include "make/words.h"

#define SOURCE_PATTERNS "*.cu *.c *.cc *.cpp *.cxx *.c++ *.C"
#define HEADER_PATTERNS "*.h *.hh *.hpp *.hxx *.cuh *.inc *.inl"

typedef Table Variables; // name -> value

Variables read_variables(const char *text);
const char *value_of(const Variables *variables, const char *name); // "" if it is not defined

// Each of these stops Make at a mistake, and names the variable.
#define REFUSE(variable, ...) fail("%s: %s", variable, format(__VA_ARGS__))

const char *one_of(const char *variable, const char *value, const char *choices); // an empty value passes
void require_plain_names(const char *variable, Strings files);
