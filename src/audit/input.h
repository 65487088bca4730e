// Any file that can hold device code, taken apart.
#pragma once
#include "audit/binary.h"

// The file itself, or one member of an archive.
typedef struct {
  const char *name;
  DeviceCode code;
  const char *runtime; // "static", the shared runtime's name, or NULL
} Part;

typedef struct {
  const char *kind;     // "object", "archive", "library", "program", "cubin", "fatbin" or "ptx"
  const Binary *binary; // of a library or program
  VECTOR(Part) parts;
} Input;

Input read_input(const char *path, Bytes bytes);
