// Opens any file that can hold device code, and takes it apart into pieces: the file itself, or the members
// of an archive.
#pragma once
#include "host/binary.h"

// The file itself, or one member of an archive.
typedef struct {
  const char *name;
  DeviceCode code;
  const ElfFile *elf;  // of host code; else NULL
  const char *runtime; // "static", the shared runtime's name, or NULL
} Piece;

typedef struct {
  const char *kind;     // "object", "archive", "library", "program", "cubin", "fatbin" or "ptx"
  const Binary *binary; // of a library or program
  VECTOR(Piece) pieces;
} BuiltFile;

BuiltFile read_built_file(const char *path, Bytes bytes);
Units units_of_file(const BuiltFile *file); // of all its pieces
