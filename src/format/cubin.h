// Reads the symbols of a cubin, which is an ELF file for a GPU. What a symbol uses comes from its
// relocations, and from the call graph that the assembler leaves for nvlink.
#pragma once
#include "format/device_symbols.h"

DeviceSymbols read_cubin_symbols(const char *name, Bytes code);
