// The pieces of a stub that are written in assembly, for x86-64 and AArch64.
#pragma once

#ifdef __x86_64__
#define LANDING_PAD ".byte 0xf3, 0x0f, 0x1e, 0xfa\n"
#define JUMP_WITH_THIRD_ARGUMENT(number) "mov $" number ", %edx\njmp "
#else
#define LANDING_PAD "hint 34\n"
#define JUMP_WITH_THIRD_ARGUMENT(number) "movz w2, " number " & 0xffff\nmovk w2, " number " >> 16, lsl 16\nb "
#endif

#define ASSEMBLY_FUNCTION(name, code)                                                                        \
  ".pushsection .text\n.balign 16\n.type " name ", %function\n" name ":\n.cfi_startproc\n" code              \
  ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n"

// A registrar hands its arguments to cudasep_arrive(), with the module's number in place of its id. As C, a
// hundred of them would take longer to compile than a part takes to link.
#define DEFINE_REGISTRAR(name, number)                                                                       \
  __asm__(".globl " name                                                                                     \
          "\n" ASSEMBLY_FUNCTION(name, LANDING_PAD JUMP_WITH_THIRD_ARGUMENT(#number) "cudasep_arrive\n"));
