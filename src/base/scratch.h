// Temporary files, and outputs that appear whole or not at all. What is left is removed at exit.
#pragma once

const char *scratch_folder(void);           // this run's own folder under TMPDIR
const char *scratch_path(const char *name); // a fresh path that ends in `name`
const char *
scratch_alias(const char *name); // a fresh path, in a folder of its own, whose base name is `name`

void remove_temporary_files(void); // for a process that ends without exit()

// Where to write `output` first: the same base name, in a temporary folder beside it.
const char *stage_output(const char *output);
// Moves the staged file into place, with whatever a tool wrote beside it.
void publish_output(const char *staged, const char *output);
