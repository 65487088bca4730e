// Tells files apart by content, never by suffix.
#pragma once
#include "base/base.h"

typedef enum {
  KIND_ELF,     // an object, a shared library or a program, for the host
  KIND_CUBIN,   // ELF for a GPU
  KIND_ARCHIVE, // thin ones too
  KIND_FATBIN,
  KIND_BITCODE, // an LLVM link-time-optimization object
  KIND_TEXT,    // a linker script, PTX or a source
  KIND_OTHER,
} FileKind;

FileKind file_kind(Bytes bytes);
