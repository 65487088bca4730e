// A linked file holds its modules and the image that was made of them. If an object was compiled again and
// the device link was not repeated, the GPU runs the old code. This compares the two to find that.
#pragma once
#include "device/units.h"
#include "format/cubin.h"

typedef struct {
  Cubin cubin;
  Table symbols; // name -> Symbol, for functions and initialized variables that other modules can name
} IndexedCubin;

IndexedCubin index_cubin(const char *file, const Code *code);

// Whether the symbol has the same bytes in both, but for those that the device link fills in.
bool was_linked_from(const IndexedCubin *image, const IndexedCubin *module, const char *symbol);
