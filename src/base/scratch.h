// Temporary files, and outputs that appear whole or not at all. What is left is removed at exit.
#pragma once
#include "base/base.h"

const char *scratch_folder(void);           // this run's own folder under TMPDIR
const char *scratch_path(const char *name); // a fresh path that ends in `name`
// The same in a folder of its own, so that `name` is its base name.
const char *scratch_alias(const char *name);

const char *scratch_file(const char *name, Bytes contents); // writes to a scratch_path()
void clean_up_at_exit(void);                                // the first temporary file arranges that too
void remove_temporary_files(void);                          // for a process that ends without exit()

// Where to write `output` first: the same base name, in a temporary folder beside it.
const char *stage_output(const char *output);
// For a tool that must be given the real name. The old output is moved aside, and is put back at exit unless
// the new one has been published. Returns `output`.
const char *stage_in_place(const char *output);
Strings files_beside(const char *staged); // the names of others that a tool wrote into its folder
// Moves the staged file into place, if it was written, with whatever a tool wrote beside it.
void publish_output(const char *staged, const char *output);
