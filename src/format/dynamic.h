// Reads a program's or shared library's dynamic section: its soname, the libraries that it needs, and the
// folders in which the loader is to look for them.
#pragma once
#include "format/elf_file.h"

typedef struct {
  Strings needed;
  const char *soname, *rpath, *runpath; // NULL when absent
  const char *name;                     // the soname, or else the file's base name
  bool symbolic;                        // -Bsymbolic: the loader prefers its own definitions
  bool no_default_folders;              // -z nodefaultlib
  bool program;
} Dynamic;

typedef VECTOR(uint64_t) Addresses;

Dynamic read_dynamic(const ElfFile *file);

const char *needed_runtime(const Dynamic *dynamic); // "libcudart.so.13"; NULL if it takes whichever is there
// The version of each of the first `count` symbols of .dynsym, defined or required; NULL for none.
const char **read_versions(const ElfFile *file, size_t count);

// The places that -z pack-relative-relocs marks as pointers.
Addresses read_packed_relocations(const ElfFile *file);

// Where the functions that can be unwound start. Stripping keeps this table.
Addresses read_function_starts(const ElfFile *file);
