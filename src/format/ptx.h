// Reads PTX, the text form of device code, far enough to list its symbols and to see where a variable's
// address goes.
#pragma once
#include "format/device_symbols.h"

#define PTX_FILE_LINE "\n\t.file\t" // how the entry of a source in the line table starts

DeviceSymbols read_ptx_symbols(const char *text);

// A function's name -> Strings: the functions that it calls by name. Its `uses` also have those whose address
// it takes.
Table read_ptx_calls(const char *text);

// Each includes those before it.
typedef enum {
  ADDRESS_LOADED,   // from, and no more
  ADDRESS_COMPARED, // or taken for a number
  ADDRESS_PASSED,   // to a function, or put on the stack
  ADDRESS_KEPT,     // in memory or as a result, or stored through
} AddressUse;

typedef struct {
  const char *variable, *user;
  AddressUse use;
} VariableUse;

typedef VECTOR(VariableUse) VariableUses;

// What each definition does with the address of each variable that it names, or `only` of that one.
VariableUses ptx_variable_uses(const char *text, const char *only);
