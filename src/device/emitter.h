// Writes the few kinds of host instruction that registration code consists of, for x86-64 and AArch64.
#pragma once
#include "format/elf_draft.h"

typedef struct {
  ElfDraft *draft;
  size_t section;
  uint16_t machine;
  Buffer code; // all of the section, which the caller sets in the end
} Emitter;

// An argument of a call.
typedef struct {
  enum { PASS_NUMBER, PASS_ADDRESS, PASS_GLOBAL_ADDRESS, PASS_FIRST_PARAMETER } kind;
  size_t symbol; // for an address; a global one may be preempted
  int64_t value; // the number, or what is added to the symbol
} CallArgument;

enum { MOST_CALL_ARGUMENTS = 10 };

// Four bytes, which the linker completes.
void emit_relocated(Emitter *emitter, uint32_t word, uint32_t type, size_t symbol, int64_t addend);

void emit_entry(Emitter *emitter);
void emit_call(Emitter *emitter, size_t function, const CallArgument *arguments, size_t count);
void emit_return(Emitter *emitter);

uint32_t pointer_relocation(uint16_t machine);
