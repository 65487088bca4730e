// The fifth stage of a link: changes to the objects and to the linker's line. An input is never written to.
// Each change goes into a draft, which becomes a temporary copy.
#pragma once
#include "link/device_stage.h"

typedef struct {
  const char *follower;  // its object, if the file needs one
  Strings always_needed; // shared libraries to depend on, although the host code names nothing in them
  Strings tail;          // arguments for the end of the line
  Strings unhidden;      // functions that were compiled hidden, and are exported
  Table renamed;         // symbols that are bound by a private name
} Edits;

Edits edit_for_linked_file(const LinkInputs *in, const LinkedCode *code);

// A bare -dlink can change only its own object. Returns that, ready to be written.
ElfDraft *edit_device_link_object(const LinkInputs *in, const LinkedCode *code);

bool has_large_device_code(const Plan *plan, const InputObject *device_link); // which may be NULL

// Returns one more object for the host link, whose other objects are then watched; or NULL.
const char *add_follower(const LinkInputs *in, const LinkedCode *code);

// For a bare -dlink: its object with the follower merged in.
InputObject *with_follower(const LinkInputs *in, InputObject *device_link, VariableCopies copies);

bool lacks_cuda_runtime(const LinkInputs *in, const Plan *plan);
Strings missing_runtimes(const LinkInputs *in, const LinkedCode *code); // as arguments for the linker
