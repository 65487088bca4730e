// A file whose sources were compiled with -dlto has a second, *optimized* version of each kernel that calls
// into other sources. Its link made these, and inlined what they call, also from the libraries that it needs.
//
// They lie in one extra module. That defines no variable and no function that a pointer may lead to: it uses
// those of the ordinary modules. So an image is right with it or without it, and takes it only while the
// modules that it was made from are unchanged.
#pragma once
#include "runtime/joined/set.h"

// After a mangled name, this reads as one more parameter, so profilers still show the kernel's own name.
#define OPTIMIZED_SUFFIX "9optimized"
enum { OPTIMIZED_VERSION = 1 };

// After it come a digest for each input, the joined_hash() of each kernel's ordinary name, and the fat
// binary.
typedef struct OptimizedKernels {
  uint64_t version, size; // the size is that of all of it
  uint64_t input_count, kernel_count;
  uint64_t digest[2]; // of the fat binary
} OptimizedKernels;

static inline const uint64_t *kernels_of_optimized(const OptimizedKernels *code) {
  return (const uint64_t *)(code + 1) + 2 * code->input_count;
}

static inline const void *fatbin_of_optimized(const OptimizedKernels *code) {
  return kernels_of_optimized(code) + code->kernel_count;
}

// Whether the image that the file is in can take its optimized kernels.
CARRIED bool can_use_optimized(const JoinedSet *set, const JoinedFile *file);

// Whether the file has an optimized version of the kernel with this hashed name.
CARRIED bool has_optimized_kernel(const JoinedFile *file, uint64_t name);

// Stands for all the optimized kernels that the image can take. 0 if there are none.
CARRIED uint64_t key_of_optimized(const JoinedSet *set, const JoinedImage *image);
