// What the stub of a private library tells the piece that defines its cudasep_ptx().
#pragma once
#include "runtime/cuda_runtime.h"

typedef struct {
  const unsigned char *record, *record_end; // as in runtime/joined/record.h
  const unsigned char *names_of_lists;      // the same
  const Wrapper *const *modules;            // in the record's order
  // Two fields of its one Image (runtime/registration.h).
  void **const *handle;
  void (**register_more)(void **handle);
} PrivateLibrary;
