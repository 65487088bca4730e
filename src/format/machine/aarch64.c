// Decodes AArch64 machine code into the form that instruction.h describes. Every instruction has four bytes.
#include "format/instruction.h"

enum { FRAME_POINTER = 29, STACK_POINTER = 31 };

static uint64_t bits(uint64_t word, unsigned lowest, unsigned count) {
  return word >> lowest & ((UINT64_C(1) << count) - 1);
}

static int base_at(uint64_t word, unsigned lowest) { return (int)bits(word, lowest, 5); }

// Anywhere but in an address, the stack pointer's number names the register that holds zero.
static int register_at(uint64_t word, unsigned lowest) {
  return base_at(word, lowest) == STACK_POINTER ? NO_REGISTER : base_at(word, lowest);
}

static void describe_flow(uint64_t word, uint64_t address, Instruction *it) {
  it->operand = OPERAND_ADDRESS;
  if ((word & 0x7c000000) == 0x14000000) { // b and bl
    it->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
    it->offset = address + 4 * sign_extend(word, 26);
  } else if ((word & 0x7c000000) == 0x34000000 || word >> 24 == 0x54) { // cbz, tbz and b.cond
    it->flow = FLOW_BRANCH;
    it->other = word >> 24 == 0x54 ? FLAGS_REGISTER : register_at(word, 0);
    it->offset = address + 4 * sign_extend(word >> 5, bits(word, 25, 1) ? 14 : 19);
  } else if (word >> 25 == 0x6b) { // br, blr and ret
    it->flow = bits(word, 22, 1) ? FLOW_RETURN : bits(word, 21, 1) ? FLOW_CALL : FLOW_JUMP;
    it->operand = OPERAND_REGISTER;
    it->base = register_at(word, 5);
  } else {
    it->operand = OPERAND_NONE;
  }
}

static void describe_immediate(uint64_t word, uint64_t address, Instruction *it) {
  it->result = register_at(word, 0);
  if (bits(word, 24, 5) == 0x10) { // adr and adrp
    uint64_t distance = sign_extend(bits(word, 5, 19) << 2 | bits(word, 29, 2), 21);
    it->operand = OPERAND_ADDRESS;
    it->partial = word >> 31;
    it->offset = it->partial ? (address & ~UINT64_C(0xfff)) + (distance << 12) : address + distance;
  } else if (word >> 23 == 0x122) { // add
    it->operand = OPERAND_ADDRESS;
    it->base = base_at(word, 5);
    it->offset = bits(word, 10, 12) << 12 * bits(word, 22, 1);
  } else if (bits(word, 23, 6) != 0x25) { // not a move of a number
    it->other = register_at(word, 5);
    it->sets_flags = bits(word, 24, 5) == 0x11 ? bits(word, 29, 1) : bits(word, 23, 8) == 0xe4;
  }
}

static void describe_access(uint64_t word, Instruction *it) {
  bool single = bits(word, 28, 2) == 3;  // ldr, str and their kin
  bool ordered = bits(word, 24, 6) == 8; // ldar, stlr and the exclusive ones
  bool vector = bits(word, 26, 1);
  if (!single && !ordered) return; // pairs, which mostly save and restore registers
  bool unscaled = single && !bits(word, 24, 1);
  bool atomic = unscaled && bits(word, 21, 1) && !bits(word, 10, 2);
  it->operand = OPERAND_MEMORY;
  it->base = base_at(word, 5);
  it->reads = atomic || bits(word, 22, single && !vector ? 2 : 1);
  it->writes = atomic || !it->reads;
  if (single && !unscaled)
    it->offset = bits(word, 10, 12) << (vector && bits(word, 23, 1) ? 4 : word >> 30);
  else if (unscaled && !bits(word, 21, 1))
    it->offset = bits(word, 10, 2) == 1 ? 0 : sign_extend(word >> 12, 9);
  else if (unscaled && !atomic)
    it->index = register_at(word, 16);
  if (vector) return;
  if (it->reads)
    it->result = register_at(word, 0);
  else
    it->other = register_at(word, 0);
}

static void describe_registers(uint64_t word, Instruction *it) {
  uint64_t group = bits(word, 21, 8);
  bool compares = group == 0xd2, selects = group == 0xd4; // ccmp; csel and cset
  it->operand = OPERAND_REGISTER;
  it->base = register_at(word, 5);
  it->other = compares || selects ? FLAGS_REGISTER : register_at(word, 16);
  it->result = compares ? NO_REGISTER : register_at(word, 0);
  it->sets_flags = group >> 3 == 0x0a ? bits(word, 29, 2) == 3 : bits(word, 29, 1);
}

static void decode(Bytes code, uint64_t address, Instruction *it) {
  *it = BLANK_INSTRUCTION;
  it->size = 4;
  uint64_t word = code.size < it->size ? 0 : little_endian(code, 0, it->size);
  uint64_t group = bits(word, 25, 4);
  if (group >> 1 == 4)
    describe_immediate(word, address, it);
  else if (group >> 1 == 5)
    describe_flow(word, address, it);
  else if ((group & 5) == 4)
    describe_access(word, it);
  else if ((group & 7) == 5)
    describe_registers(word, it);
}

static bool may_call(Bytes code, uint64_t address, uint64_t first, uint64_t last) {
  for (size_t at = 0; at + 4 <= code.size; at += 4)
    if (address + at + 4 * sign_extend(little_endian(code, at, 4), 26) - first <= last - first) return true;
  return false;
}

static FixupKind fixup_kind(uint32_t type) {
  switch (type) {
  case R_AARCH64_ADR_PREL_PG_HI21:
  case R_AARCH64_ADR_GOT_PAGE:
  case R_AARCH64_TLSDESC_ADR_PAGE21:
    return FIXUP_PAGE;
  case R_AARCH64_LD64_GOT_LO12_NC:
  case R_AARCH64_LD64_GOTPAGE_LO15:
    return FIXUP_SLOT;
  case R_AARCH64_ABS64:
    return FIXUP_POINTER;
  case R_AARCH64_NONE:
  case R_AARCH64_TLSDESC_LD64_LO12:
    return FIXUP_NONE;
  default:
    return FIXUP_ADDRESS;
  }
}

const Processor aarch64_processor = {
    .decode = decode,
    .fixup_kind = fixup_kind,
    .may_call = may_call,
    .arguments = {0, 1, 2, 3},
    .returned = 0,
    .preserved = UINT64_C(0x3ff) << 19,
    .frame = UINT64_C(1) << FRAME_POINTER | UINT64_C(1) << STACK_POINTER,
    .relative_relocation = R_AARCH64_RELATIVE,
    .copy_relocation = R_AARCH64_COPY,
    .slot_relocation = R_AARCH64_GLOB_DAT,
};
