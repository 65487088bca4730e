// Works out which objects ld takes from a link's inputs. Objects are always taken. A member of an archive is
// taken when it defines a symbol that is undefined at that point of the line, so this is ld's symbol
// resolution without the layout.
#pragma once
#include "link/resolve/inputs.h"

// A symbol that an object at the head of the line refers to or defines.
typedef struct {
  const char *name;
  enum { SEED_UNDEFINED, SEED_UNDEFINED_HIDDEN, SEED_DEFINED } state;
} Seed;

typedef VECTOR(Seed) Seeds;

typedef struct {
  InputObjects objects;    // in the order taken
  InputObjects libraries;  // every shared library on the line
  bool has_conflict;       // a module from an archive defines a symbol a second time
  VECTOR(size_t) taken_at; // by an object's number: one more than the index of the operand that gave it, or 0
} Selection;

// `leading` objects go ahead of all inputs, and `excluded` ones are never taken.
Selection select_objects_as_ld(const Inputs *inputs, Seeds seeds, InputObjects leading,
                               InputObjects excluded);

bool is_taken(const Selection *selection, const InputObject *input);
bool is_taken_at(const Selection *selection, const InputObject *input, size_t operand);

Selection with_leading_object(const Selection *selection,
                              const InputObject *input); // a copy that takes it too
