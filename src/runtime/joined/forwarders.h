// A joined file defines, hidden, each runtime function that is given a kernel or a variable. Such a
// *forwarder* saves the registers that hold arguments, lets the leader look at the call, and jumps on. It
// leaves the stack as it was, so it needs to know no signature.
#pragma once
#include "runtime/meeting.h"

#ifdef __x86_64__
enum { ARGUMENT_REGISTERS = 6 };
#define PASS_ON(forwarded) "lea " forwarded "(%rip), %r11\njmp " PIECE_PREFIX "cudasep_forward\n"
#define FORWARDING_CODE                                                                                      \
  "sub $56, %rsp\n.cfi_adjust_cfa_offset 56\n"                                                               \
  "mov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\nmov %rdx, 16(%rsp)\nmov %rcx, 24(%rsp)\nmov %r8, 32(%rsp)\nmov "     \
  "%r9, 40(%rsp)\n"                                                                                          \
  "mov %r11, %rdi\nmov %rsp, %rsi\nlea 64(%rsp), %rdx\ncall cudasep_before_call\n"                           \
  "mov (%rsp), %rdi\nmov 8(%rsp), %rsi\nmov 16(%rsp), %rdx\nmov 24(%rsp), %rcx\nmov 32(%rsp), %r8\nmov "     \
  "40(%rsp), %r9\n"                                                                                          \
  "add $56, %rsp\n.cfi_adjust_cfa_offset -56\njmp *%rax\n"
#else
enum { ARGUMENT_REGISTERS = 8 };
#define PASS_ON(forwarded)                                                                                   \
  "adrp x17, " forwarded "\nadd x17, x17, :lo12:" forwarded "\nb " PIECE_PREFIX "cudasep_forward\n"
#define FORWARDING_CODE                                                                                      \
  "stp x29, x30, [sp, -80]!\n.cfi_def_cfa_offset 80\n.cfi_offset 29, -80\n.cfi_offset 30, -72\nmov x29, "    \
  "sp\n"                                                                                                     \
  "stp x0, x1, [sp, 16]\nstp x2, x3, [sp, 32]\nstp x4, x5, [sp, 48]\nstp x6, x7, [sp, 64]\n"                 \
  "mov x0, x17\nadd x1, sp, 16\nadd x2, sp, 80\nbl cudasep_before_call\nmov x16, x0\n"                       \
  "ldp x0, x1, [sp, 16]\nldp x2, x3, [sp, 32]\nldp x4, x5, [sp, 48]\nldp x6, x7, [sp, 64]\n"                 \
  "ldp x29, x30, [sp], 80\n.cfi_def_cfa_offset 0\n.cfi_restore 29\n.cfi_restore 30\nbr x16\n"
#endif

#define FORWARD(name, kind, position)                                                                        \
  static __attribute__((used)) Forwarded forwarded_##name = {#name, kind, position, NULL};                   \
  __asm__(".weak " #name "\n.hidden " #name                                                                  \
          "\n" ASSEMBLY_FUNCTION(#name, LANDING_PAD PASS_ON("forwarded_" #name)));

static inline void **argument_of(const ForwardedCall *call, unsigned position) {
  return position < ARGUMENT_REGISTERS ? &call->registers[position]
                                       : &call->stack[position - ARGUMENT_REGISTERS];
}

static inline intptr_t return_first_argument(intptr_t status) { return status; }

// The call returns `status`, and the runtime is not called.
static inline void answer_call(ForwardedCall *call, int status) {
  *call->registers = (void *)(intptr_t)status; // NOLINT(performance-no-int-to-ptr)
  call->target = (void *)return_first_argument;
}
