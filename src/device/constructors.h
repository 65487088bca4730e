// Each module has a constructor that calls its registrar, a function of the device link. Once all of an
// image's modules have called, the image registers with the CUDA runtime. nvcc gives these constructors the
// priority of any static initializer, so an initializer that launches a kernel can run too early. This file
// finds the constructors, and moves them ahead.
#pragma once
#include "device/object.h"
#include "format/elf_draft.h"

// Just ahead of 101, the first priority that programs may use.
#define EARLY_SECTION ".init_array.00100"

// Whether static initializers can run before one of the object's modules has called in.
bool registers_late(const Object *object);

// In `draft`, a copy of `object`, moves these constructors ahead of every static initializer.
void hoist_registration(const Object *object, ElfDraft *draft);

// In `draft`, gives the module's constructor a hidden global name, made of `prefix` and the module's id.
// Returns false if there is no such constructor, or it has the name already. With a NULL `draft` it only
// answers that.
bool name_registration(const Object *object, const char *prefix, ElfDraft *draft);
