// The constructor by which a module calls in to its device link.
#pragma once
#include "format/elf_draft.h"
#include "model/object.h"

// Whether this relocation of an .init_array section points to such a constructor.
bool is_registration_entry(const Object *object, const Relocation *entry);

// Whether static initializers can run before one of the object's modules has called in.
bool registers_late(const Object *object);

// In `draft`, a copy of `object`, moves these constructors ahead of every static initializer.
void hoist_registration(const Object *object, ElfDraft *draft);
