// Reads the symbols of a host object for link-time optimization, whose code only its compiler can read. Both
// GCC and clang write a table of them for the linker.
#pragma once
#include "format/elf_file.h"

bool is_for_host_lto(const Section *section);

// No symbol has a section. Its type is STT_FUNC unless the table says otherwise.
Symbols read_gcc_lto_symbols(const ElfFile *file);
Symbols read_bitcode_symbols(Bytes bitcode); // none if it has no such table
