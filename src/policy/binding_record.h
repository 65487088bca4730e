// What a library records about its host symbols, for `cudasep check`: those that the user chose to share, and
// those that an earlier release bound at link time. A symbol that was bound at link time leaves no dynamic
// relocation, so without this record check could not see that a singleton is split, or an override ignored.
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

// A library of such a release refers to some bound symbols by *second names*: aliases with a prefix, which no
// rival has, but which a program can define or use.
const char *public_name(const char *name); // of a kernel or variable; any other name comes back as it is
#define CALL_PREFIX "__cudasep_call1_"
Table call_names_in(Symbols exported); // a function's own name -> the Symbol by which the library calls it
