// LLVM's compact relocations, which clang writes with -Wa,--crel. They are expanded when an object is read,
// so that all other code sees one kind of relocation.
#pragma once
#include "base/base.h"

enum { SHT_LLVM_CREL = 0x40000014 };

// Gives the same relocations as an array of Elf64_Rela. False if they are damaged, or have no addends.
bool expand_compact_relocations(Bytes compact, Bytes *expanded);
