// How the copies of a device variable in two files stand to each other, by the files' records of following
// (policy/following.h) and the loader's scopes.
#pragma once
#include "audit/load/process.h"

const VariableCopy *copy_in(Loaded *file, const char *variable); // NULL if the file has no record of it

// Whether the two hold one module with that variable, and see each other.
bool are_siblings(Loaded *file, Loaded *other, const char *variable, bool across_scopes);

bool have_a_common_module(const Loaded *a, const Loaded *b);

// Whether nvcc's builds of the two would both register, and cudasep has changed no binding in them.
bool behave_as_under_nvcc(Loaded *file, Loaded *other);

// The host code of `file` that leads to a kernel or variable which `other` holds too, or to a kernel that
// uses one.
NodeSet leading_to_common_entities(Loaded *file, Loaded *other);

// Whether the host code of `file` takes the address of its copy, so that it can write there unseen.
bool exposes_copy(Loaded *file, const Entity *variable, NodeSet live);

typedef struct {
  Loaded *file;
  size_t entity;
} Holder;

typedef VECTOR(Holder) Holders;

// A device variable's name -> Holders, each with another image
Table holders_of_variables(const Process *process);
