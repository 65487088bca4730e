// Two private libraries may each have a copy of one device variable. They are siblings if an upload to one
// copy is repeated in the other, which then "follows" (policy/following.h). This works out which files are
// siblings, from their records and the loader's scopes.
#pragma once
#include "audit/load/process.h"

const VariableCopy *copy_in(Loaded *file, const char *variable); // NULL if the file has no record of it

// Whether both hold the module that defines the variable, and the loader lets them find each other. With
// `across_scopes`, a copy that is marked to follow across RTLD_LOCAL scopes counts too.
bool are_siblings(Loaded *file, Loaded *other, const char *variable, bool across_scopes);

bool have_a_common_module(const Loaded *a, const Loaded *b);

// Whether the two files do just what they would if plain nvcc had built them: both images would have
// registered, and cudasep has changed no binding.
bool behave_as_under_nvcc(Loaded *file, Loaded *other);

// The host code of `file` that leads to a kernel or variable which `other` holds too, or to a kernel that
// uses one.
NodeSet leading_to_common_entities(Loaded *file, Loaded *other);

// Whether the host code of `file` takes the address of its copy, as with cudaGetSymbolAddress. What it writes
// through that address cannot be repeated in a sibling.
bool exposes_copy(Loaded *file, const Entity *variable, NodeSet live);

typedef struct {
  Loaded *file;
  size_t entity;
} Holder;

typedef VECTOR(Holder) Holders;

// For each writable device variable, by name: its Holders. Files that share the first one's image are left
// out.
Table holders_of_variables(const Process *process);
