// A program, or a library with no device code, may define a function that a private library has bound: a
// test's mock, say. Under nvcc that override wins. So the program also defines the name by which the library
// calls its function (policy/binding_record.h), as a jump to the override.
#pragma once
#include "link/plan/plan.h"

void let_overrides_win(const Plan *plan, ElfDraft *draft); // adds the jumps to `draft`
