// Divides an image into parts: sets of modules that can each have an image of their own, with the same
// results. Modules stay together when their kernels reach one variable (analysis/copying.h), when one
// launches the other's kernel, and when they use function pointers or the device runtime. The stateless code
// that a part calls is copied in.
#pragma once
#include "device/image.h"

typedef struct {
  Images parts;
  Modules idle;         // in no part, since they have nothing to register
  const char *obstacle; // why it stays whole, or NULL
} Division;

// `host_names` has the symbols that host objects leave undefined. To name the parts' ties takes time.
Division divide_image(const Image *whole, const Table *host_names, bool names_ties);

Bytes parts_record(Modules modules);
Table read_parts_record(const ElfFile *file); // id -> the hash of its fat binary
