#include "device/emitter.h"

// An emitted function keeps its first parameter in a register that survives calls, rbx or x19, so that it can
// pass it on to each function that it calls.
enum { X86_REGISTER_ARGUMENTS = 6, ARM_REGISTER_ARGUMENTS = 8, ARM_SPARE = 9 };

static bool is_x86(const Emitter *emitter) { return emitter->machine == EM_X86_64; }

uint32_t pointer_relocation(uint16_t machine) { return machine == EM_X86_64 ? R_X86_64_64 : R_AARCH64_ABS64; }

void emit_relocated(Emitter *emitter, uint32_t word, uint32_t type, size_t symbol, int64_t addend) {
  draft_add_relocation(emitter->draft, emitter->section,
                       (Relocation){emitter->code.size, addend, (uint32_t)symbol, type});
  put_number(&emitter->code, word, 4);
}

static void x86_argument(Emitter *emitter, size_t position, CallArgument argument) {
  static const unsigned registers[] = {7, 6, 2, 1, 8, 9}; // rdi, rsi, rdx, rcx, r8, r9
  // Further arguments go to the stack, by way of rax.
  unsigned target = position < X86_REGISTER_ARGUMENTS ? registers[position] : 0;
  unsigned field = (target & 7) << 3; // of ModRM
  // The REX prefix has the register's fourth bit: as B for a register in the opcode, and as R for one in
  // ModRM.
  unsigned high_bit = target >> 3;
  put_number(&emitter->code, 0x48 | (argument.kind == PASS_NUMBER ? high_bit : high_bit << 2), 1);
  if (argument.kind == PASS_NUMBER) {
    put_number(&emitter->code, 0xb8 | (target & 7), 1); // movabs
    put_number(&emitter->code, (uint64_t)argument.value, 8);
  } else if (argument.kind == PASS_FIRST_PARAMETER) {
    put_number(&emitter->code, 0x8b | (0xc3 | field) << 8, 2); // mov %rbx
  } else {
    bool is_global = argument.kind == PASS_GLOBAL_ADDRESS;
    put_number(&emitter->code, (is_global ? 0x8b : 0x8d) | (0x05 | field) << 8, 2); // mov or lea, from %rip
    emit_relocated(emitter, 0, is_global ? R_X86_64_GOTPCREL : R_X86_64_PC32, argument.symbol,
                   argument.value - 4);
  }
  if (position < X86_REGISTER_ARGUMENTS) return;
  PUT_LITERAL(&emitter->code, "\x48\x89\x44\x24"); // mov %rax, offset(%rsp)
  put_number(&emitter->code, 8 * (position - X86_REGISTER_ARGUMENTS), 1);
}

static void arm_argument(Emitter *emitter, size_t position, CallArgument argument) {
  uint32_t target = position < ARM_REGISTER_ARGUMENTS ? (uint32_t)position : ARM_SPARE;
  bool is_global = argument.kind == PASS_GLOBAL_ADDRESS;
  if (argument.kind == PASS_NUMBER) {
    for (uint32_t quarter = 0; quarter < 4; quarter++) // movz, then movk
      put_number(&emitter->code,
                 (quarter ? 0xf2800000 : 0xd2800000) | quarter << 21 |
                     ((uint64_t)argument.value >> 16 * quarter & 0xffff) << 5 | target,
                 4);
  } else if (argument.kind == PASS_FIRST_PARAMETER) {
    put_number(&emitter->code, 0xaa1303e0 | target, 4); // mov from x19
  } else {                                              // adrp, then ldr or add
    emit_relocated(emitter, 0x90000000 | target,
                   is_global ? R_AARCH64_ADR_GOT_PAGE : R_AARCH64_ADR_PREL_PG_HI21, argument.symbol,
                   argument.value);
    emit_relocated(emitter, (is_global ? 0xf9400000 : 0x91000000) | target << 5 | target,
                   is_global ? R_AARCH64_LD64_GOT_LO12_NC : R_AARCH64_ADD_ABS_LO12_NC, argument.symbol,
                   argument.value);
  }
  if (position >= ARM_REGISTER_ARGUMENTS) // str to the stack
    put_number(&emitter->code, 0xf90003e0 | (position - ARM_REGISTER_ARGUMENTS) << 10 | target, 4);
}

void emit_entry(Emitter *emitter) {
  if (is_x86(emitter)) {
    PUT_LITERAL(&emitter->code, "\xf3\x0f\x1e\xfa" // endbr64
                                "\x53"             // push %rbx
                                "\x48\x83\xec\x20" // sub $32, %rsp
                                "\x48\x89\xfb");   // mov %rdi, %rbx
    return;
  }
  put_number(&emitter->code, 0xd503245f, 4); // bti c
  put_number(&emitter->code, 0xd10083ff, 4); // sub sp, sp, 32
  put_number(&emitter->code, 0xa9017bf3, 4); // stp x19, x30, [sp, 16]
  put_number(&emitter->code, 0xaa0003f3, 4); // mov x19, x0
}

void emit_call(Emitter *emitter, size_t function, const CallArgument *arguments, size_t count) {
  if (is_x86(emitter)) {
    for (size_t i = count; i--;) x86_argument(emitter, i, arguments[i]);
    PUT_LITERAL(&emitter->code, "\xe8");
    emit_relocated(emitter, 0, R_X86_64_PLT32, function, -4);
  } else {
    for (size_t i = count; i--;) arm_argument(emitter, i, arguments[i]);
    emit_relocated(emitter, 0x94000000, R_AARCH64_CALL26, function, 0);
  }
}

void emit_return(Emitter *emitter) {
  if (is_x86(emitter)) {
    PUT_LITERAL(&emitter->code, "\x48\x83\xc4\x20" // add $32, %rsp
                                "\x5b\xc3");       // pop %rbx; ret
    return;
  }
  put_number(&emitter->code, 0xa9417bf3, 4); // ldp x19, x30, [sp, 16]
  put_number(&emitter->code, 0x910083ff, 4); // add sp, sp, 32
  put_number(&emitter->code, 0xd65f03c0, 4); // ret
}
