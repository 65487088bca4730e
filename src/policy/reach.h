// What in a link's host code can reach the device, and so must bind inside its own library.
//
// The graph's nodes are sections and global symbols, and its edges are relocations. Nothing finer than a
// section is sound: a call inside one needs no relocation.
#pragma once
#include "base/table.h"
#include "device/object.h"

typedef VECTOR(Object *) Objects;

typedef enum {
  BOUND_FUNCTION,
  BOUND_TABLE,  // constant data that points to such a function: a vtable, a table of operations
  BOUND_SHADOW, // the host's stand-in for a device variable
  BOUND_STATIC, // a static variable of such a function, or its guard
  BOUND_DATA,   // host data that the build asked to be private
} BoundKind;

typedef struct {
  BoundKind kind;
  const Symbol *symbol;
  const Object *object; // its first definition
  const char *cause;    // the runtime call, shadow or private datum that it reaches
  bool exported;        // no object hides it already
} Bound;

typedef struct {
  Table bound;              // name -> Bound
  bool initializer_reaches; // a static initializer may use the device
} Reach;

// All host data that `private_objects` define counts as device state.
Reach find_reach(Objects objects, Objects private_objects);
