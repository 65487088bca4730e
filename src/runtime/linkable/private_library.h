// What the stub of a private library tells the piece that defines its cudasep_ptx().
#pragma once
#include "runtime/registration.h"

typedef struct {
  const unsigned char *record, *record_end; // as in runtime/joined/record.h
  const Wrapper *const *modules;            // in the record's order
  Image *image;                             // it has only one
} PrivateLibrary;
