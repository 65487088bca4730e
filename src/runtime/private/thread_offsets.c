// See runtime/private/thread_data.h.
#define THREAD_DATA_PIECE __attribute__((weak, visibility("hidden")))
#include "runtime/private/thread_data.h"

// A reference of this kind makes the loader give the file's block one offset in all threads.
static _Thread_local char anchor __attribute__((tls_model("initial-exec")));

ptrdiff_t __cudasep_block_offset1(size_t module) { // NOLINT(bugprone-reserved-identifier)
  __asm__ volatile("" : : "r"(&anchor));
  return (char *)__tls_get_addr((const size_t[]){module, 0}) - thread_pointer();
}
