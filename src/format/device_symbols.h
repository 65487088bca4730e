// The symbols of a piece of device code, and which of them each one uses. Machine code (a cubin) and PTX give
// the same list.
#pragma once
#include "base/base.h"

typedef enum {
  DEVICE_KERNEL,
  DEVICE_FUNCTION,
  DEVICE_VARIABLE,
  DEVICE_CONSTANT,
  DEVICE_SHARED, // __shared__ memory, which lasts for one block of one launch
} DeviceSymbolKind;

typedef struct {
  const char *name;
  DeviceSymbolKind kind;
  bool defined;
  bool external; // other modules can name it
  bool weak;     // several modules may define it: a template, or an inline function or variable
  bool initialized;
  bool read_only; // a variable that nothing can write; see device/summary.h
  bool address_taken, calls_indirectly;
  bool managed;
  uint64_t size;         // of a variable
  VECTOR(uint32_t) uses; // indices in the same list
} DeviceSymbol;

typedef VECTOR(DeviceSymbol) DeviceSymbols;

static inline bool is_device_code(const DeviceSymbol *symbol) { return symbol->kind <= DEVICE_FUNCTION; }

static inline bool is_device_data(const DeviceSymbol *symbol) {
  return symbol->kind == DEVICE_VARIABLE || symbol->kind == DEVICE_CONSTANT;
}

static inline void add_use(DeviceSymbol *user, uint32_t used) {
  if (!user->uses.count || LAST(user->uses) != used) PUSH(user->uses, used);
}
