// Divides an image into parts: sets of modules that can each have an image of their own, with the same
// results. Modules stay together when their kernels reach one variable (analysis/copying.h), when one
// launches the other's kernel, and when they use function pointers or the device runtime. The stateless code
// that a part calls is copied in.
#pragma once
#include "device/image.h"
#include "format/elf_draft.h"

typedef struct {
  Images parts;
  Modules idle;         // in no part, since they have nothing to register
  const char *obstacle; // why it stays whole, or NULL
} Division;

typedef struct {
  Table host_names; // the symbols that host objects leave undefined
  bool joins_small_parts;
  bool names_ties; // fill in each part's `ties`, which takes time
  bool is_joined;
} DivisionRequest;

Division divide_image(const Image *whole, const DivisionRequest *request);

void record_parts(ElfDraft *link, Modules modules);
Table read_parts_record(const ElfFile *file); // id -> the hash of its fat binary
