// The first two releases kept each kind of record in a section of its own, and had weaker hashes. What they
// stored is read here.
#pragma once
#include "format/elf_file.h"
#include "format/fatbin.h"
#include "stored/record_kind.h"

const Section *earlier_section(const ElfFile *file, RecordKind kind); // or NULL

// Adds that section's contents to `records`, in today's form.
void convert_earlier_section(const ElfFile *file, RecordKind kind, Buffer *records);

// Their hashes, as the converted records spell them: of a fat binary's bytes, and of a module's code.
bool is_earlier_hash(const char *hash);
const char *earlier_bytes_hash(Bytes fatbin);
const char *earlier_code_hash(const char *file, Codes codes);
uint64_t code_hash(const char *file, Codes codes);
