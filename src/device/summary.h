// The symbols of one fat binary. Unpacked code is large, so it is reduced to a summary and freed at once. A
// summary is plain bytes, and can be cached.
//
// A variable is marked read-only if the compiler made it (a string, a vtable), if it is one of the known
// tables and tags of NVIDIA's header libraries, or if it is a function's static that the PTX only loads from.
#pragma once
#include "format/device_symbols.h"
#include "format/fatbin.h"

typedef enum {
  ONE_FORM,  // enough to know what the source defines and needs
  ALL_FORMS, // the compiler may inline differently for each architecture; a name can then be listed many
             // times
} Forms;

// Empty if no form can be read, as with LTO code alone. `file` is for messages.
Bytes summarize(const char *file, Codes codes, Forms forms);

// False for an empty or damaged summary.
bool read_summary(Bytes summary, DeviceSymbols *symbols);

bool read_code_symbols(const char *file, Codes codes, Forms forms, DeviceSymbols *symbols); // both steps

// The symbols that may write to `variable`. False where there is no PTX to tell.
bool find_writers(const char *file, Codes codes, const char *variable, Strings *writers);
bool find_all_writers(const char *file, Codes codes, Table *writers); // variable -> Strings
