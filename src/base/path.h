// File names, and questions about the files they name.
#pragma once
#include "base/vector.h"
#include <stdint.h>

const char *base_name(const char *path);
const char *folder_of(const char *path);
const char *without_suffix(const char *path);
const char *path_in(const char *folder, const char *path); // an absolute `path` stays as it is
const char *as_operand(const char *path);                  // so that no program takes it for an option

// Whether NVIDIA's tools can take it: they split at commas, and nvcc runs them through a shell.
bool is_plain_name(const char *name);

bool is_file(const char *path);              // a regular file, after links
bool is_special(const char *path);           // exists and is no regular file: /dev/null, a pipe, a folder
uint64_t file_size(const char *path);        // 0 if there is no such file
const char *file_identity(const char *path); // the same for all of its names; NULL if there is no such file
bool is_same_file(const char *a, const char *b);
const char *real_path(const char *path);                  // NULL if there is no such file
const char *find_file(Strings folders, const char *name); // in the first folder that has it, or NULL
bool list_folder(const char *folder, Strings *names);     // sorted, without . and ..
Strings places_on_path(const char *program);              // where a shell would look for it
const char *own_path(void);                               // the running program
