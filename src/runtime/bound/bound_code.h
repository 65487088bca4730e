// Makes the code of a bound image (runtime/joined/set.h), for the driver to link.
//
// The image has the modules of its own files, and copies of the functions that those call. A module that uses
// a variable of another image is written anew from its PTX (runtime/ptx/writer.h). The others stay machine
// code.
#pragma once
#include "runtime/bound/needs.h"
#include "runtime/joined/set.h"

enum { FEWEST_REGISTERS = 24 }; // that a kernel has if it makes calls

typedef struct {
  unsigned registers, stack;
} KernelBudget;

typedef struct {
  const JoinedImage *image;
  const Map *own_modules;       // the originals whose kernels the image's files launch, by address
  const Map *foreign_variables; // by the hash of the name
  unsigned architecture;
  bool exchanges_pointers; // with the image's base
  bool offers_pointers;    // to later images
  const char *refusal;     // what a function prints that an earlier kernel calls, and that cannot be portable
  // What a kernel of the base has. No registers if it cannot be launched.
  KernelBudget (*budget_of)(const JoinedImage *base, const char *kernel);
} BoundCodeRequest;

typedef enum { NO_OBSTACLE, CONSTANT_WITHOUT_PTX, POINTERS_WITHOUT_PTX, POINTER_IS_NOT_LISTED } Obstacle;

typedef struct {
  PointerList fatbins; // to link
  PointerList written; // those among them that are new
  GrowingText needs;   // a Needs
  Obstacle obstacle;
  const JoinedModule *culprit;
  GrowingText subject; // the variable or function
} BoundCode;

CARRIED BoundCode write_bound_code(const BoundCodeRequest *request);
CARRIED void free_bound_code(BoundCode *code);
