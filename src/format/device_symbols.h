// The symbols of a cubin or of PTX text.
#pragma once
#include "base/bytes.h"
#include "base/vector.h"

typedef enum { DEVICE_KERNEL, DEVICE_FUNCTION, DEVICE_VARIABLE, DEVICE_CONSTANT } DeviceSymbolKind;

typedef struct {
  const char *name;
  DeviceSymbolKind kind;
  bool defined;
  bool external; // other modules can name it
} DeviceSymbol;

typedef VECTOR(DeviceSymbol) DeviceSymbols;

DeviceSymbols read_device_symbols(const char *name, Bytes code);
