// Takes the PTX out of a module's fat binary, and puts new PTX into one, which the driver's linker compiles.
#pragma once
#include "runtime/growing.h"

enum { ENTRY_IS_FOR_LINUX = 0x11 }; // the flags that each entry has

typedef struct {
  char *text;            // from carried_allocate(); NULL if the module has no PTX for the GPU
  unsigned architecture; // 90 for compute_90
  uint32_t version;
  uint64_t flags;
  const char *options; // for the assembler, as the compile recorded them
  size_t options_size;
} PtxEntry;

// The newest PTX that a GPU of this architecture can run.
CARRIED PtxEntry ptx_in_fatbin(const void *fatbin, unsigned architecture);

// The entry, with `options` in place of its own and with no debugging information.
CARRIED PtxEntry with_assembler_options(PtxEntry entry, const char *options);

// A fat binary with that one entry, in which `text` stands for the entry's own.
CARRIED void *fatbin_of_ptx(const PtxEntry *entry, const GrowingText *text);

CARRIED size_t size_of_fatbin(const void *fatbin);

// A fat binary that holds cubins is built by adding each to an empty text.
enum { CUBIN_OFFSET = 80 }; // of the first
CARRIED void add_cubin_to_fatbin(GrowingText *fatbin, const unsigned char *cubin, size_t size,
                                 unsigned architecture);

// For a fat binary with one cubin that was assembled from this PTX: it serves the same GPUs, as sm_90a does.
CARRIED void mark_architecture_as_in(GrowingText *fatbin, const PtxEntry *entry);
