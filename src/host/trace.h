// Walks a function's instructions in address order, and follows addresses, and what is loaded from them,
// through registers and the stack. It carries the registers along forward branches and no others, so it is
// quick and approximate.
#pragma once
#include "host/host_code.h"

typedef struct {
  // What is known of a register or a stack slot:
  //   PAGE      the high part of `address`, from AArch64's adrp
  //   ADDRESS   `address` itself
  //   CONTENTS  a value computed from the memory at `address`
  //   STATUS    a value computed from the result of a runtime call, and from nothing else
  //   SLOT      with -mcmodel=large: the offset of a GOT slot that holds `address`
  //   TO_GOT    with -mcmodel=large: the distance from a label to the GOT
  enum { UNKNOWN, PAGE, ADDRESS, CONTENTS, STATUS, SLOT, TO_GOT } kind;
  uint64_t address;
} Value;

// Stands for any memory that other files can reach too, and that has no symbol: most often the heap.
#define ELSEWHERE (UINT64_C(1) << 63)
static inline bool is_elsewhere(uint64_t address) { return address - ELSEWHERE < UINT32_MAX; }

// What one instruction does. An address is 0 where there is none, or none is known.
typedef struct {
  uint64_t at;
  Flow flow;
  uint64_t named;      // the target, or the address that it takes, reads or writes; past GOT and PLT
  uint64_t written;    // the address that it writes to
  uint64_t tested;     // for a branch: the address of the variable that it tests
  uint64_t lost;       // the address that it loads from, if the value goes where the trace cannot follow
  bool is_undecodable; // the bytes are data or an unknown instruction, so the steps after it may be misread
  bool tests_status;
  Value stored; // what it puts into memory
} Step;

typedef struct {
  const HostCode *host;
  Bytes code, rest;
  uint64_t at;
  size_t next_fixup;
  Value registers[REGISTER_COUNT];
  struct {
    int base;
    uint64_t offset;
    Value value;
  } spills[16]; // known values on the stack
  size_t spill_count;
  struct {
    uint64_t target;
    int number;
    Value value;
  } carried[48]; // known registers, on their way to a later block
  size_t carried_count;
  uint64_t next_target; // the nearest of those
  bool left;            // the latest instruction does not go on to the next
  bool in_call;
  enum { MODEL_NOT_KNOWN, SMALL_MODEL, LARGE_MODEL } model;
  // The caller may list global variables here, sorted. A pointer that is loaded from one leads ELSEWHERE.
  Addresses shared;
  Value returned; // after a call's step, the caller may say here what the call returns
} Trace;

Trace start_trace(const HostCode *host, uint64_t function);
bool take_step(Trace *trace, Step *step); // false at the function's end

// Every address that the code from `start` to the function's end could name, whichever bytes begin its
// instructions. Most are chance. This is for the code after an undecodable step.
Addresses addresses_named_at_any_offset(const HostCode *host, uint64_t start);

// After a call's step.
Value argument_value(const Trace *trace, int number);
uint64_t address_argument(const Trace *trace, int number); // 0 if it is none
