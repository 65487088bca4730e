// How the files of a process find each other. Symbols would not do, since Python opens each module in a scope
// of its own and a version script may hide them. Nor would notes, which patchelf moves. So a *mark* is an
// empty constructor at the head of the file's list, with a signature and the distance to a structure after
// it.
//
// Files from different releases of cudasep meet through these structures, so a change needs a new kind of
// mark.
#pragma once
#include "runtime/assembly.h"
#include "runtime/cuda_runtime.h"
#include <stddef.h>
#include <stdint.h>

#define MARK_SIGNATURE "cudasep"
enum { MARK_OF_MEMBER = 1, MARK_OF_STORED_IMAGE = 2, MARK_OF_VARIABLES = 3, LAST_KNOWN_MARK = 3 };

// The data has an unwinding entry of its own, or check would read it as the rest of the constructor.
#define DEFINE_SIGNED_MARK(signature, kind, symbol, priority)                                                \
  __asm__(".pushsection .text.cudasep_mark, \"ax\", %progbits\n.balign 8\n"                                  \
          "1: .cfi_startproc\n" LANDING_PAD "ret\n.cfi_endproc\n.balign 8\n"                                 \
          ".cfi_startproc\n.ascii \"" signature "\"\n.byte " #kind "\n.quad " #symbol " - .\n.cfi_endproc\n" \
          ".section .init_array." priority ", \"aw\", %init_array\n.balign 8\n.quad 1b\n.popsection")
#define DEFINE_MARK(kind, symbol) DEFINE_SIGNED_MARK(MARK_SIGNATURE, kind, symbol, "00001")

// One image of several, if the link was incremental.
typedef struct {
  const Wrapper *wrapper;  // its list of modules has room for them
  const uint64_t *modules; // the code_hash of those that register with it, and then of its copies
  unsigned callers, count;
} StoredPart;

// The driver's work, done at link time. It serves for the image that has this key.
typedef struct {
  uint64_t key;
  uint64_t is_requested; // otherwise it is a library's own, which serves while nothing is tied to that
  // Not 0 if it is in one part and was not optimized as a whole, so that the driver would link the same code.
  // Then it is key_of_optimized() of the kernels that it has, with the lowest bit set.
  uint64_t is_plain;
  uint64_t part_count;
  const StoredPart *parts;
} StoredImage;

// A variable of a private library, for a library that imports code which uses it.
typedef struct {
  const char *name;
  size_t size;
  int is_constant;
  unsigned image; // which of the file's holds it
} OfferedVariable;

enum { NO_IMAGE_HAS_IT = 1 << 30 }; // the link has dropped the variable

// The address of each entry of `shadows` is registered for the variable with the same index.
typedef struct {
  void **(*runtime)(const Wrapper *); // tells one CUDA runtime from another
  size_t count;
  const OfferedVariable *variables;
  char *shadows;
} OfferedVariables;
