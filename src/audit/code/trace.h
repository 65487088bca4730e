// Walks a linked file's functions, and follows addresses and what is loaded from them through registers.
// It needs no symbol table, so a stripped file reads the same.
#pragma once
#include "audit/code/binary.h"

typedef struct {
  const Binary *binary;
  Addresses starts;                      // of functions, sorted
  VECTOR(const Section *) tables, stubs; // the GOT and the PLT
  Addresses stub_starts, stub_targets;   // each PLT entry, and where it leads
} HostCode;

typedef struct {
  enum { UNKNOWN, PAGE, ADDRESS, CONTENTS } kind; // CONTENTS: computed from what lies at the address
  uint64_t address;
} Value;

// What one instruction does. An address is 0 where there is none, or none is known.
typedef struct {
  uint64_t at;
  Flow flow;
  uint64_t named;   // where it goes to, or what it takes the address of, reads or writes; past GOT and PLT
  uint64_t written; // what it writes
  uint64_t tested;  // what the contents of decide this branch
} Step;

typedef struct {
  const HostCode *host;
  Bytes rest;
  uint64_t at;
  Value registers[REGISTER_COUNT];
  struct {
    int base;
    uint64_t offset;
    Value value;
  } spills[16]; // known values on the stack
  size_t spill_count;
  bool in_call;
  Value returned; // after a call's step, the caller may say here what the call returns
} Trace;

HostCode *read_host_code(const Binary *binary);
Bytes function_at(const HostCode *host, uint64_t address); // the code from there to the next function

Trace start_trace(const HostCode *host, uint64_t function);
bool take_step(Trace *trace, Step *step);                  // false at the function's end
uint64_t address_argument(const Trace *trace, int number); // after a call's step; 0 if it is none
