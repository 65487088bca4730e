// Writes the PTX that cudasep_ptx() returns: a library's device functions as one module, for a kernel that is
// compiled at run time to link with.
//
// Each variable that may change is replaced by its address in the library's image. So is each pointer to a
// function, which therefore means the same to the library's kernels. An indirect call translates it to the
// text's own copy of the function (runtime/ptx/writer.h).
#pragma once
#include "runtime/joined/record.h"
#include "runtime/map.h"

typedef struct {
  const char *name;             // for messages
  JoinedModule *const *modules; // of its image
  size_t module_count;
  const Map *own_modules; // the addresses of those whose functions the text offers
  bool lists_pointers;    // the image's vtables and pointer lists hold every pointer that may be met

  // The variable's address in the current context, or NULL. A list of pointers has no `module`.
  void *(*locate)(void *context, const JoinedVariable *variable);
  void *context;
} LinkableLibrary;

// For the current context. After a failure it prints the cause, and returns NULL.
CARRIED char *write_linkable_text(const LinkableLibrary *library);

CARRIED char *refuse_text(const char *library, const char *cause, const char *subject,
                          const char *cure); // NULL
