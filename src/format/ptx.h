// Reads PTX, the text form of device code, far enough to list its symbols and to see where a variable's
// address goes.
#pragma once
#include "format/device_symbols.h"

DeviceSymbols read_ptx_symbols(const char *text);

// The symbols whose definitions may write to `variable`: they store through its address, or hand that on.
Strings ptx_writers(const char *text, const char *variable);
