// Reads a cubin, which is an ELF file for a GPU. What a symbol uses comes from its relocations, and from the
// call graph that the assembler leaves for nvlink. What it needs of the GPU is in the .nv.info sections.
#pragma once
#include "format/device_symbols.h"
#include "format/elf_file.h"
#include "format/fatbin.h"

#define UNKNOWN_STACK UINT32_MAX

// In a linked cubin, a kernel's figures include those of the functions that it calls.
typedef struct {
  uint32_t registers, register_limit; // no limit is 0
  uint32_t frame, stack;              // bytes of stack: its own frame, and for a kernel the total
  uint64_t shared, constant;          // bytes of shared memory; and of parameters and literals
  bool moves_registers;               // with setmaxnreg
  VECTOR(uint32_t) calls;             // indices of symbols
} Resources;

typedef struct {
  DeviceSymbols symbols;
  Resources *resources;  // for each symbol
  unsigned virtual_arch; // 80 for code that was made from compute_80
} CubinContents;

// Unpacked code is large, so a reader closes each cubin before it opens the next.
typedef struct {
  const ElfFile *elf;
  Symbols symbols;
  void *block;
} Cubin;

Cubin open_cubin(const char *name, const Code *code);
void close_cubin(Cubin cubin);

DeviceSymbols read_cubin_symbols(Cubin cubin); // they outlast the cubin
CubinContents read_cubin_contents(const char *name, const Code *code);
