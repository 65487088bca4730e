// Decodes host machine code, far enough to follow addresses and what is loaded from them.
#pragma once
#include "base/bytes.h"

enum { FLAGS_REGISTER = 32, NO_REGISTER = 33, REGISTER_COUNT = 34 };

typedef enum { FLOW_NEXT, FLOW_CALL, FLOW_JUMP, FLOW_BRANCH, FLOW_RETURN } Flow;

typedef enum {
  OPERAND_NONE,
  OPERAND_REGISTER, // `base`
  OPERAND_ADDRESS,  // base + index + offset
  OPERAND_MEMORY,   // what lies at that address
} OperandKind;

// `result` is made from the operand and `other`. A call, jump or branch goes to its operand.
typedef struct {
  size_t size; // never 0
  Flow flow;
  OperandKind operand;
  int base, index; // registers
  uint64_t offset; // counted from address 0 if the code counts from the instruction
  bool absolute;   // `offset` is a plain number, and an address only in a program at a fixed position
  bool partial;    // `offset` is a page, to which a later instruction adds
  bool reads;      // the memory operand
  bool writes;     // the memory operand
  int other;       // a second input, or what a branch tests
  int result;
  bool sets_flags;
} Instruction;

typedef struct {
  Instruction (*decode)(Bytes code, uint64_t address); // `code` is not empty; nonsense decodes as a no-op
  // A quick look, without decoding: false if `code` surely calls nothing from `first` to `last`.
  bool (*may_call)(Bytes code, uint64_t address, uint64_t first, uint64_t last);
  int arguments[4]; // the registers of a call's first arguments
  int returned;
  uint64_t preserved; // a bit for each register that survives a call
  uint64_t frame;     // a bit for each register that points to the stack
  uint32_t relative_relocation, copy_relocation;
} Processor;

extern const Processor x86_64_processor, aarch64_processor;

#define BLANK_INSTRUCTION                                                                                    \
  ((Instruction){.base = NO_REGISTER, .index = NO_REGISTER, .other = NO_REGISTER, .result = NO_REGISTER})

static inline uint64_t sign_extend(uint64_t value, size_t bits) {
  uint64_t sign = UINT64_C(1) << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}
