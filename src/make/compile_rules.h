// The steps from sources to objects. An object lies in the folder of the first target that asks for it, and
// later targets that list the same source with the same flags take that object.
#pragma once
#include "make/rules.h"

typedef struct {
  const char *file, *source;
  bool is_module; // it may hold relocatable device code
} ObjectFile;

typedef VECTOR(ObjectFile) ObjectFiles;

void print_compile_rules(Build *build); // fills in the build's objects

Strings objects_of(const Build *build, const Target *target, bool only_modules);
const char *nvcc_basics(const Build *build); // for compiles and device links alike
const char *role_option(const Build *build, const Target *target);
const char *incremental_option(const Build *build);

// The value of SOURCE_SUFFIX, however the variable spells the path.
const char *file_setting(const Build *build, const char *source, const char *suffix);
