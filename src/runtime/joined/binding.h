// A bound image (runtime/joined/set.h) uses earlier images' variables by their addresses, and an address
// holds in one context. So the image is linked and registered anew for each context that uses it: that is a
// *binding*. Its kernels are registered under stubs of the leader's own, to which forwarded calls are
// redirected.
//
// The first image that holds a variable is its *home*. Constants cannot be bound, so a binding has a copy of
// each, which is filled before its first launch and then receives every upload.
#pragma once
#include "runtime/joined/leader.h"

// A __constant__ variable that host code may write.
typedef struct {
  int is_exposed; // it may be written unseen, so it is copied before each launch
  struct ConstantCopy *copies;
} Constant;

typedef struct ConstantCopy {
  Constant *constant;
  const struct Binding *binding;
  const Alias *home, *alias;
  void *from, *to;
  struct ConstantCopy *next_of_constant, *next_of_binding;
} ConstantCopy;

// Its address is the stub.
typedef struct {
  int has_attributes;
} KernelAlias;

typedef struct Binding {
  uint64_t context;
  bool works;    // otherwise a message has said why not
  bool is_alone; // it could not extend its base, and did not need to
  unsigned char *fatbin;
  Map kernels; // an Entity's address -> KernelAlias
  Map homes;   // variable_key() -> Alias
  ConstantCopy *constants;
  int is_filled;
  struct Binding *next;
} Binding;

CARRIED Binding *binding_of(JoinedImage *image, uint64_t context); // which is the current one
CARRIED Constant *constant_for(const JoinedVariable *variable);
CARRIED void *address_of(const Alias *alias); // in the current context; NULL if its image has dropped it

// Prints why the driver cannot link the image, with the cure.
CARRIED void explain_failed_link(const JoinedImage *image, const char *log);
