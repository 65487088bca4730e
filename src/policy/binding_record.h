// What a library says of its host symbols, for check: those that the user leaves to the loader, and those
// that an earlier release bound when it linked the library. Such a symbol leaves no trace in the loader's
// tables, so without this record check could not see that a singleton has been split, or an override ignored.
// docs/formats.md gives the format.
#pragma once
#include "format/elf_file.h"

typedef enum {
  RECORDED_NOT,
  RECORDED_FUNCTION = 'f', // a strong function that the library calls itself
  RECORDED_DATA = 'd',
  RECORDED_ASKED = 'a',  // the user chose it
  RECORDED_SHARED = 's', // not bound, by the user's choice
} RecordedBinding;

typedef struct {
  bool present;  // the library's symbols were bound by its link
  Table symbols; // name -> a text that starts with its RecordedBinding
} BindingRecord;

BindingRecord read_binding_record(const ElfFile *file);
RecordedBinding recorded_binding(const BindingRecord *record, const char *name);

// Such a library refers to some bound symbols by *second names*, which a program can define or use as well.
const char *public_name(const char *name); // of a kernel or variable; any other name comes back as it is
#define CALL_PREFIX "__cudasep_call1_"
Table call_names_in(Symbols exported); // a function's own name -> the Symbol by which the library calls it
