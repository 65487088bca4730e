// Divides an image into parts: sets of modules that can each have an image of their own, with the same
// results. Modules stay together when their kernels reach one writable variable, when one launches the
// other's kernel, and when they use function pointers or the device runtime. The stateless code that a part
// calls is copied in.
#pragma once
#include "device/image.h"

typedef struct {
  Images parts;
  Modules idle;         // in no part, since they have nothing to register
  const char *obstacle; // why it stays whole, or NULL
} Division;

// Tells whether a variable that looks writable was declared const.
typedef bool ConstTest(Object *object, const char *variable);

// Explains what ties each part together.
Division divide_image(const Image *whole, ConstTest *is_const);

Bytes parts_record(Modules modules);
Table read_parts_record(const ElfFile *file); // id -> the hash of its fat binary
