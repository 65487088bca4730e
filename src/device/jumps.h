// Adds the smallest kind of function to an object: one that only jumps to another, and so passes on whatever
// arguments it was given. For x86-64 and AArch64.
#pragma once
#include "format/elf_draft.h"

#define JUMP_SECTION ".text.cudasep"

typedef struct {
  const char *name;
  uint8_t visibility;
  size_t target; // a symbol of the draft
  // A weak undefined symbol, or 0. If the link defines it, the jump goes there instead. The hook can then
  // continue to `target` by jumping to the address in r10 (x86-64) or x17 (AArch64).
  size_t hook;
  const char *label; // if other objects define `name` too: a second name, which only this one has
} Jump;

// Returns the function's symbol, which is global.
size_t add_jump(ElfDraft *draft, uint16_t machine, Jump jump);
