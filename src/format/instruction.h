// Decodes host machine code into one simple form for x86-64 and AArch64. The form says only enough to follow
// addresses, and values that are loaded from them, through registers (host/trace.h).
#pragma once
#include "base/base.h"
#include <elf.h>

enum { FLAGS_REGISTER = 32, NO_REGISTER = 33, REGISTER_COUNT = 34 };

typedef enum { FLOW_NEXT, FLOW_CALL, FLOW_JUMP, FLOW_BRANCH, FLOW_RETURN } Flow;

typedef enum {
  OPERAND_NONE,
  OPERAND_REGISTER, // `base`
  OPERAND_ADDRESS,  // base + index + offset
  OPERAND_MEMORY,   // what lies at that address
} OperandKind;

// An instruction computes the register `result` from its operand and from the register `other`. A call, jump
// or branch goes to its operand.
typedef struct {
  size_t size;  // never 0
  bool invalid; // no instruction that the decoder knows, so what follows cannot be trusted
  Flow flow;
  OperandKind operand;
  int base, index; // registers
  uint64_t offset; // a PC-relative offset has been made absolute
  bool absolute;   // `offset` is a literal, which can be an address only in a non-PIE program
  bool wide;       // that number has 64 bits, so with -mcmodel=large it may count from the GOT
  bool partial;    // AArch64's adrp: a later instruction adds the low bits to `offset`
  bool reads;      // the memory operand
  bool writes;     // the memory operand
  int other;       // a second input, or what a branch tests
  int result;
  bool sets_flags;
} Instruction;

// What a relocation in an object makes of the instruction or the datum that it is in.
typedef enum {
  FIXUP_NONE,
  FIXUP_RELATIVE, // an address, counted from the relocated field and not from the instruction's end
  FIXUP_ADDRESS,
  FIXUP_PAGE,        // the high part of an address
  FIXUP_SLOT,        // a load from the GOT, which gives the symbol's address
  FIXUP_SLOT_OFFSET, // with -mcmodel=large: the place of such a slot, for a later load
  FIXUP_GOT,         // likewise: the GOT itself, which the other fixups already include
  FIXUP_POINTER,     // a word that holds an address
} FixupKind;

typedef struct {
  // `code` is not empty. Returning the instruction by value would take as long as decoding it.
  void (*decode)(Bytes code, uint64_t address, Instruction *it);
  FixupKind (*fixup_kind)(uint32_t relocation_type);
  // A quick look, without decoding: false if `code` surely calls nothing from `first` to `last`.
  bool (*may_call)(Bytes code, uint64_t address, uint64_t first, uint64_t last);
  int arguments[4]; // the registers of a call's first arguments
  int returned;
  uint64_t preserved; // a bit for each register that survives a call
  uint64_t frame;     // a bit for each register that points to the stack
  uint32_t relative_relocation, copy_relocation, slot_relocation;
} Processor;

extern const Processor x86_64_processor, aarch64_processor;

static inline const Processor *processor_for(unsigned machine) {
  return machine == EM_X86_64 ? &x86_64_processor : machine == EM_AARCH64 ? &aarch64_processor : NULL;
}

#define BLANK_INSTRUCTION                                                                                    \
  ((Instruction){.base = NO_REGISTER, .index = NO_REGISTER, .other = NO_REGISTER, .result = NO_REGISTER})

static inline uint64_t sign_extend(uint64_t value, size_t bits) {
  uint64_t sign = UINT64_C(1) << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}
