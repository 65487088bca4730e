// The fifth stage of a link: changes to the objects and to the linker's line. An input is never written to.
// Each change goes into a draft, which becomes a temporary copy.
#pragma once
#include "link/cmdline/line_edits.h"
#include "link/device_stage.h"
#include "link/rewrite/drafts.h"

typedef struct {
  const Drafts *drafts;
  const LineEdits *line;
  Strings always_needed; // shared libraries to depend on, although the host code names nothing in them
  Strings tail;          // arguments for the end of the line
  Strings unhidden;      // functions that were compiled hidden, and are exported
} Edits;

Edits edit_for_linked_file(const LinkInputs *in, const LinkedCode *code);

// A bare -dlink can change only its own object. Returns that, ready to be written.
ElfDraft *edit_device_link_object(const LinkInputs *in, const LinkedCode *code);

bool has_large_device_code(const Plan *plan, const InputObject *device_link); // which may be NULL

void explain_bindings(const Settings *settings, const Bindings *bindings);
bool has_follower(const Bindings *bindings);
void watch_objects(Drafts *drafts, const Plan *plan);

// Adds the binder, the follower and their records to `draft`. `linked` is an earlier output of this link, or
// NULL.
void add_carried_code(const LinkInputs *in, const Plan *plan, const Bindings *bindings, const ElfFile *linked,
                      ElfDraft *draft);

bool lacks_cuda_runtime(const LinkInputs *in, const Plan *plan);
Strings missing_runtimes(const LinkInputs *in, const LinkedCode *code); // as arguments for the linker
