// Which objects ld takes from a link's inputs.
#pragma once
#include "link/inputs.h"

// A symbol that an object at the head of the line refers to or defines.
typedef struct {
  const char *name;
  enum { SEED_UNDEFINED, SEED_UNDEFINED_HIDDEN, SEED_DEFINED } state;
} Seed;

typedef VECTOR(Seed) Seeds;

typedef struct {
  Parts objects;     // in the order taken
  Parts libraries;   // every shared library on the line
  bool has_conflict; // a module from an archive defines a symbol a second time
} Selection;

// `leading` objects go ahead of all inputs. Dropped parts are never taken. Sets each part's `taken`.
Selection select_parts(Inputs *inputs, Seeds seeds, Parts leading);
