// Reads what `nvcc --dryrun` prints: the variables that nvcc sets, and the commands that it would hand to a
// shell. That text is not escaped, so callers show nvcc placeholders or plain names.
#pragma once
#include "base/base.h"

#define EMBED_OPTION "--embedded-fatbin=" // of fatbinary

typedef struct {
  Strings argv;     // with the tool's path, as the shell would find it
  const char *tool; // its base name
  bool needs_shell; // then `argv` does not say all
} DryStep;

typedef struct {
  Strings environment;   // NAME=VALUE, each with its last value
  VECTOR(DryStep) steps; // but for those that remove files
  Strings temporaries;   // the files that those remove
  const char *warnings;  // the other lines
} DryRun;

DryRun read_dry_run(const char *text);

const char *word_with_prefix(Strings words, const char *prefix);         // the rest of the first, or NULL
const char *value_after(Strings argv, const char *option);               // of the last, or NULL
Strings with_value(Strings argv, const char *option, const char *value); // a copy
