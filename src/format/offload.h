// Reads what clang's offload driver leaves in an object: the device code, in containers of its own, and a
// table of the kernels and variables to register. clang's own link turns these into an image and registration
// code.
#pragma once
#include "format/elf_file.h"

#define OFFLOAD_SECTION ".llvm.offloading"

typedef struct {
  Bytes fatbin;         // the cubins, in the form that nvcc gives them; empty if there is none
  const char *obstacle; // what else is there, which only clang can link; or NULL
  bool has_cuda_code;   // in any form
} OffloadedCode;

OffloadedCode read_offloaded_code(const ElfFile *file);

typedef struct {
  uint64_t address_at, name_at; // where its two pointers lie in the section
  uint64_t size;                // 0 for a kernel
  bool is_extern, is_constant;
  bool is_plain; // no managed variable, texture or surface
} OffloadEntry;

typedef VECTOR(OffloadEntry) OffloadEntries;

const Section *offload_table(const ElfFile *file);         // of an object or a linked file; or NULL
OffloadEntries read_offload_entries(const Section *table); // CUDA's
