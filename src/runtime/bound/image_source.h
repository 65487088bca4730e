// The PTX of an image's modules, and which parts of it the image needs. A module with no PTX for the GPU is
// *opaque*: it is linked whole, and its record tells what it needs.
#pragma once
#include "runtime/joined/record.h"
#include "runtime/ptx/entry.h"
#include "runtime/ptx/program.h"

typedef struct {
  const JoinedModule *module;
  PtxEntry entry;
  PtxModule *ptx; // NULL if it is opaque
  bool is_linked; // for an opaque one
} ModuleSource;

typedef struct {
  ModuleSource *modules; // a PtxModule's number is its place here
  size_t module_count;
  PtxProgram program;
  const Map *foreign_variables; // by the hash of the name
  Map variables;                // the same -> JoinedVariable, for all
  Map pins;                     // the same, for foreign state that opaque modules name
  PointerList pinned;
  const JoinedModule *culprit; // an opaque module that names a foreign constant
  const JoinedVariable *constant;
} ImageSource;

CARRIED ImageSource read_image_source(JoinedModule *const *modules, size_t count, unsigned architecture,
                                      const Map *foreign_variables);
CARRIED void require_source(ImageSource *source, ModuleSource *module); // all of it
// Adds the opaque modules that needed code refers to, and what those need in turn.
CARRIED void require_opaque_modules(ImageSource *source);
CARRIED void free_image_source(ImageSource *source);

CARRIED bool defines_name(const JoinedModule *module, uint64_t name); // by its record

// With this in its name, a variable lists the functions that a file takes the addresses of, outside vtables.
#define POINTER_LIST_NAME "__cudasep_pointers"

// Such a variable, or a vtable. Nothing writes to them, so the host can read an image's pointers there.
CARRIED bool is_list_of_pointers(const PtxItem *item);
CARRIED size_t size_of_pointer_list(const PtxItem *list);

// NOLINTBEGIN(bugprone-macro-parentheses): a name
#define EACH_SOURCE(module, source)                                                                          \
  for (ModuleSource *module = (source)->modules; module < (source)->modules + (source)->module_count;        \
       module++)
// NOLINTEND(bugprone-macro-parentheses)
