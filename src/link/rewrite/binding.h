// Makes the symbols that the rule has chosen bind inside their library.
//
// ELF gives a symbol the strictest visibility of any reference to it. So one more object on the line, which
// refers to each symbol as protected, binds it with every linker and whatever the other options. A bare
// -dlink can do no more than that. Where the whole link is seen, two further steps let programs go on using
// the symbols as before: functions and tables get their default visibility back in the linked file, and data
// and kernels, whose address must be the same everywhere, are bound by a private name
// (policy/binding_record.h) and not by visibility.
#pragma once
#include "link/plan/plan.h"
#include "policy/rule.h"

void explain_bindings(const Settings *settings, const Bindings *bindings);

// Returns the symbols that now have a private name. `library` is its soname or base name, and
// `identity` tells it from plugins of the same name.
Table give_private_names(const Plan *plan, const Bindings *bindings, const char *library,
                         const char *identity);

// In a joined group, everything that would be bound gets a name that only the group's libraries have. They
// preempt each other as usual, and no other library preempts them.
Table give_group_names(const Plan *plan, const Bindings *bindings, const char *group);

// Adds the references, and the record, to `draft`. With `certain`, a symbol that the link lacks is an error.
void bind_by_visibility(const Bindings *bindings, const Table *renamed, bool certain, ElfDraft *draft);

void add_binding_records(const Bindings *bindings, ElfDraft *draft); // those alone, for a program

// Changes the linked library at `path` in place. `unhidden` are further functions that were linked as
// protected.
void restore_visibility(const char *path, const Bindings *bindings, Strings unhidden);

// A program at a fixed position makes up an address for each library function whose address it takes. For a
// kernel with a private name, this has it refer to that name, so that the library registers the same address.
// Says whether the program must be linked again.
bool use_private_kernel_names(const Plan *plan, const Object *program);
