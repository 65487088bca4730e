// What cudasep records in an object or library for later links and for check. The manifest is a list of
// records, each with a kind. The linker joins the manifests of its inputs, so a kind may occur many times.
// docs/formats.md gives the format.
#pragma once
#include "format/elf_draft.h"
#include "stored/record_kind.h"

void add_record(ElfDraft *draft, RecordKind kind, Bytes contents);
void remove_record(const ElfFile *file, ElfDraft *copy, RecordKind kind);

// These also read what earlier releases stored.
bool has_record(const ElfFile *file, RecordKind kind);
Bytes record_in(const ElfFile *file, RecordKind kind); // the contents of all of that kind, joined
// For a record that is a list of strings.
void add_text_record(ElfDraft *draft, RecordKind kind, Strings texts);
Strings text_record_in(const ElfFile *file, RecordKind kind);
