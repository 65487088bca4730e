// With lazy binding, the loader resolves a call when it is first made, perhaps into a rival that was opened
// after the library. The PLT enters the loader through the third word of the GOT. cudasep_first_call takes
// that place. It saves the call's arguments and asks cudasep_target_of_call(), which returns the function, or
// 0 to leave it to the loader.
#pragma once
#include "runtime/assembly.h"
#include <stdbool.h>

#ifdef __x86_64__
// On entry the stack holds the loader's handle, the relocation's index and the return address. Arguments may
// be in vector registers, and libc's string functions clear their upper halves, so they are saved with XSAVE
// if CPUID reports it. CPUID is slow in a virtual machine, so it runs once, and not at all for calls that
// cannot be bound.
// clang-format off
#define FIRST_CALL_CODE \
  ".cfi_adjust_cfa_offset 16\n" LANDING_PAD \
  "push %rbp\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %rbp, 0\nmov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n" \
  "push %rax\npush %rdi\npush %rsi\npush %rdx\npush %rcx\npush %r8\npush %r9\npush %r10\n" \
  "sub $3072, %rsp\nand $-64, %rsp\n" \
  "mov 16(%rbp), %rdi\ncall cudasep_may_bind_call\nxor %r11d, %r11d\ntest %al, %al\njz 3f\n" \
  "cmpl $0, cudasep_processor_features(%rip)\njne 1f\n" \
  "mov %rbx, %r8\nmov $1, %eax\ncpuid\nmov %r8, %rbx\nmov %ecx, cudasep_processor_features(%rip)\n" \
  "1: fxsave (%rsp)\nbtl $27, cudasep_processor_features(%rip)\njnc 2f\n" \
  "lea 512(%rsp), %rdi\nmov $8, %ecx\nxor %eax, %eax\nrep stosq\n" \
  "mov $0x46, %eax\nxor %edx, %edx\nxsave (%rsp)\n" \
  "2: mov 16(%rbp), %rdi\ncall cudasep_target_of_call\nmov %rax, %r11\n" \
  "fxrstor (%rsp)\nbtl $27, cudasep_processor_features(%rip)\njnc 3f\n" \
  "mov $0x46, %eax\nxor %edx, %edx\nxrstor (%rsp)\n" \
  "3: lea -64(%rbp), %rsp\npop %r10\npop %r9\npop %r8\npop %rcx\npop %rdx\npop %rsi\npop %rdi\npop %rax\n" \
  "pop %rbp\n.cfi_def_cfa %rsp, 24\n.cfi_restore %rbp\n" \
  "test %r11, %r11\njnz 4f\njmp *cudasep_loaders_resolver(%rip)\n" \
  "4: add $16, %rsp\n.cfi_adjust_cfa_offset -16\njmp *%r11\n"
// clang-format on
static __attribute__((used)) unsigned cudasep_processor_features;
#else
// The stack holds the address of the call's slot and the return address, and x16 points into the GOT. The
// loader binds functions with SVE arguments at once, so they never come here.
#define FIRST_CALL_CODE                                                                                      \
  ".cfi_def_cfa_offset 16\n.cfi_offset 30, -8\n" LANDING_PAD "sub sp, sp, 208\n.cfi_adjust_cfa_offset 208\n" \
  "stp x0, x1, [sp]\nstp x2, x3, [sp, 16]\nstp x4, x5, [sp, 32]\nstp x6, x7, [sp, 48]\nstp x8, x16, [sp, "   \
  "64]\n"                                                                                                    \
  "stp q0, q1, [sp, 80]\nstp q2, q3, [sp, 112]\nstp q4, q5, [sp, 144]\nstp q6, q7, [sp, 176]\n"              \
  "ldr x0, [sp, 208]\nsub x0, x0, x16\nlsr x0, x0, 3\nsub x0, x0, 1\nbl cudasep_target_of_call\nmov x17, "   \
  "x0\n"                                                                                                     \
  "ldp x0, x1, [sp]\nldp x2, x3, [sp, 16]\nldp x4, x5, [sp, 32]\nldp x6, x7, [sp, 48]\nldp x8, x16, [sp, "   \
  "64]\n"                                                                                                    \
  "ldp q0, q1, [sp, 80]\nldp q2, q3, [sp, 112]\nldp q4, q5, [sp, 144]\nldp q6, q7, [sp, 176]\n"              \
  "add sp, sp, 208\n.cfi_adjust_cfa_offset -208\nldr x30, [sp, 8]\ncbnz x17, 1f\n"                           \
  "adrp x17, cudasep_loaders_resolver\nldr x17, [x17, :lo12:cudasep_loaders_resolver]\nbr x17\n"             \
  "1: add sp, sp, 16\n.cfi_def_cfa_offset 0\n.cfi_restore 30\nbr x17\n"
#endif

static __attribute__((used)) uintptr_t cudasep_loaders_resolver;
static __attribute__((used)) bool cudasep_may_bind_call(size_t relocation); // uses no vector register
static __attribute__((used)) uintptr_t cudasep_target_of_call(size_t relocation);
__attribute__((visibility("hidden"))) void cudasep_first_call(void);
__asm__(ASSEMBLY_FUNCTION("cudasep_first_call", FIRST_CALL_CODE));
