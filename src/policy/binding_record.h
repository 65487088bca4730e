// What a library says of the symbols that were bound in it. A bound symbol leaves no trace in the loader's
// tables, so without this record check could not see that a singleton has been split, or an override ignored.
// docs/formats.md gives the format.
#pragma once
#include "policy/rule.h"

typedef enum {
  RECORDED_NOT,
  RECORDED_FUNCTION = 'f', // a strong function that the library calls itself
  RECORDED_DATA = 'd',
  RECORDED_ASKED = 'a',  // the user chose it
  RECORDED_SHARED = 's', // not bound, by the user's choice
} RecordedBinding;

typedef struct {
  bool present;
  Table symbols; // name -> the entry's text, which starts with its RecordedBinding
} BindingRecord;

Bytes binding_record(const Bindings *bindings);
BindingRecord read_binding_record(const ElfFile *file);
RecordedBinding recorded_binding(const BindingRecord *record, const char *name);

// Some bound symbols are also exported under a name that only this library has. It refers to them by that
// name, and a program that takes a copy of one defines both names, so the two still agree on it.
const char *private_name(const char *library, const char *name);
const char *public_name(const char *name); // any other name comes back as it is

// A library calls a bound function that is not inline by a second name too, so that a program which overrides
// the function can define that one as well.
#define CALL_PREFIX "__cudasep_call1_"
const char *call_name(const char *library, const char *name);
Table call_names_in(Symbols exported); // a function's own name -> its Symbol of that kind
