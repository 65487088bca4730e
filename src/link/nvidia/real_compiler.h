// What the real host compiler would do for a compile command. The command may name a wrapper, as Spack's and
// MPI's are, which picks the compiler and adds flags, often only when it is asked to compile. So the wrapper
// is given an ordinary compile command, and the question lies in a response file that only the real driver
// reads.
#pragma once
#include "base/spawn.h"

typedef struct {
  // It reads only its input and the headers, and writes only its output. False if that is not known.
  bool is_self_contained;
  bool is_clang, has_debug_info;
  Digest identity; // of the compiler and assembler, and of all that they are told
} RealCompile;

// `compile` has "-c" and "-o", and its input must exist. Nothing is compiled.
RealCompile ask_real_compiler(Command compile);

// The same command, which writes the preprocessed input to `output` instead.
Strings preprocessing_command(const RealCompile *real, Strings argv, const char *output);

// Adds what tells two builds of a program apart. False for a script, which could run anything.
bool digest_program(Digest *key, const char *path);

const char *without_scratch_names(const char *word); // which differ from run to run
