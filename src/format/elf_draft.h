// Writes relocatable objects. A *draft* is an object in memory: a changeable copy of one that was read, or a
// new one. It only points to the contents of its sections, which must therefore last until it is written.
#pragma once
#include "format/elf_file.h"

typedef struct ElfDraft ElfDraft;

ElfDraft *draft_copy(const ElfFile *file);
ElfDraft *draft_new(uint16_t machine);
ElfDraft *draft_duplicate(const ElfDraft *draft);

// Returns the new section's index. Of `header`, the name, offset and size are filled in here.
size_t draft_add_section(ElfDraft *draft, const char *name, Elf64_Shdr header, Bytes contents);
size_t draft_add_zeros(ElfDraft *draft, const char *name, Elf64_Shdr header); // SHT_NOBITS, of its size
void draft_rename_section(ElfDraft *draft, size_t section, const char *name);
void draft_set_type(ElfDraft *draft, size_t section, uint32_t type);
void draft_set_contents(ElfDraft *draft, size_t section, Bytes contents);
void draft_append(ElfDraft *draft, size_t section, Bytes more);

// Symbols keep their indices, and new ones follow.
void draft_rename_symbol(ElfDraft *draft, size_t symbol, const char *name);
void draft_set_visibility(ElfDraft *draft, size_t symbol, uint8_t visibility);
void draft_weaken(ElfDraft *draft, size_t symbol);
size_t draft_add_alias(ElfDraft *draft, size_t symbol, const char *name, uint8_t bind); // returns its index

// Defines a global symbol, and returns its index.
size_t draft_define(ElfDraft *draft, const char *name, Symbol symbol);

// Adds an undefined symbol, and returns its index. The linker gives a symbol the strictest visibility of any
// reference to it.
size_t draft_add_reference(ElfDraft *draft, const char *name, uint8_t bind, uint8_t type, uint8_t visibility);

void draft_define_as(ElfDraft *draft, size_t symbol, size_t other); // gives it the other's name and place

size_t draft_section_named(const ElfDraft *draft, const char *name); // the first, or 0
Bytes draft_contents(const ElfDraft *draft, size_t section);
uint64_t draft_section_size(const ElfDraft *draft, size_t section);
void draft_add_relocation(ElfDraft *draft, size_t section, Relocation relocation);

// Adds the SHF_ALLOC sections of another object, as `ld -r` would. That object must have no section groups.
// Its local symbols become hidden global ones, with `prefix` before their names. `supplied` resolves its
// undefined symbols: it maps a name to the index, as a size_t, of one of the draft's symbols.
void draft_add_object(ElfDraft *draft, const ElfFile *file, const char *prefix, const Table *supplied);

// If the write fails, the message names `blamed`, since `path` may be a temporary file that the user does not
// know.
void write_draft(const ElfDraft *draft, const char *path, const char *blamed);
const char *write_temporary_draft(const ElfDraft *draft, const char *name); // to a scratch_path()
void replace_with_draft(const ElfDraft *draft, const char *path);           // whole, or not at all
