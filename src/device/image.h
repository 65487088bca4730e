// An image is what one run of nvlink makes of some modules, for each architecture. It registers with the CUDA
// runtime as a whole, and its variables and function pointers mean nothing in another image.
#pragma once
#include "device/object.h"

// A kernel or variable that the image must keep although none of its own modules' host code names it.
typedef struct {
  const Module *module;
  const DeviceSymbol *symbol;
} KeptSymbol;
typedef VECTOR(KeptSymbol) KeptSymbols;

typedef struct {
  Modules modules;         // their host objects register with this image
  Modules copies;          // only their device code is in it; they register elsewhere, or not at all
  bool keeps_all;          // nvlink is to keep even the kernels and variables that no host code names
  bool keeps_copies_whole; // the same for the kernels and variables of `copies`
  KeptSymbols kept;
  Strings ties; // for messages: what most holds a part together
} Image;

typedef VECTOR(const Image) Images;

Modules code_of_image(const Image *image); // its modules, then its copies
