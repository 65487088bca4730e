// Reads PTX, the text form of device code, far enough to list its symbols and to see where a variable's
// address goes.
#pragma once
#include "format/device_symbols.h"

#define PTX_FILE_LINE "\n\t.file\t" // how the entry of a source in the line table starts

DeviceSymbols read_ptx_symbols(const char *text);

// A function's name -> Strings: the functions that it calls by name. Its `uses` also have those whose address
// it takes.
Table read_ptx_calls(const char *text);

// What code does with a variable's address, from the most harmless to the least. A later value covers the
// earlier ones.
typedef enum {
  ADDRESS_LOADED,   // it only loads from it
  ADDRESS_COMPARED, // it compares it, or computes with it as a number
  ADDRESS_PASSED,   // it passes it to a function, or puts it on the stack
  ADDRESS_KEPT,     // it stores it, returns it, or writes through it
} AddressUse;

typedef struct {
  const char *variable, *user;
  AddressUse use;
} VariableUse;

typedef VECTOR(VariableUse) VariableUses;

// What each definition does with the address of each variable that it names, or `only` of that one.
VariableUses ptx_variable_uses(const char *text, const char *only);
