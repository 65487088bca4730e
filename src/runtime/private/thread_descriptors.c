// See runtime/private/thread_data.h. A descriptor is a function and its argument. The function returns the
// data's distance from the thread pointer, and must preserve all other registers. This one asks the anchor's
// descriptor, and adds the distance from the anchor.
#define THREAD_DATA_PIECE __attribute__((weak, visibility("hidden")))
#include "runtime/assembly.h"
#include "runtime/private/thread_data.h"

static _Thread_local char cudasep_anchor __attribute__((used));

#ifdef __x86_64__
#define DESCRIPTOR_CODE                                                                                      \
  "push 8(%rax)\n.cfi_adjust_cfa_offset 8\n"                                                                 \
  "lea cudasep_anchor@TLSDESC(%rip), %rax\ncall *cudasep_anchor@TLSCALL(%rax)\n"                             \
  "add (%rsp), %rax\nadd $8, %rsp\n.cfi_adjust_cfa_offset -8\nret\n"
#else
#define DESCRIPTOR_CODE                                                                                      \
  "stp x1, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset 30, -24\nldr x1, [x0, 8]\nstr x1, [sp, "     \
  "16]\n"                                                                                                    \
  "adrp x0, :tlsdesc:cudasep_anchor\nldr x1, [x0, :tlsdesc_lo12:cudasep_anchor]\n"                           \
  "add x0, x0, :tlsdesc_lo12:cudasep_anchor\n.tlsdesccall cudasep_anchor\nblr x1\n"                          \
  "ldr x1, [sp, 16]\nadd x0, x0, x1\nldp x1, x30, [sp], 32\n.cfi_def_cfa_offset 0\n.cfi_restore 30\nret\n"
#endif

__attribute__((visibility("hidden"))) void cudasep_from_anchor(void);
__asm__(ASSEMBLY_FUNCTION("cudasep_from_anchor", LANDING_PAD DESCRIPTOR_CODE));

// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __cudasep_fill_descriptor1(size_t descriptor[2], size_t module, size_t offset) {
  descriptor[0] = (size_t)cudasep_from_anchor;
  descriptor[1] = (size_t)((char *)__tls_get_addr((const size_t[]){module, offset}) - &cudasep_anchor);
}
