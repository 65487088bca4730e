// An object for a module whose own object lives in a shared library: its device code, and no host code.
#pragma once
#include "link/inputs.h"

// Refuses a module with device variables: the library's host code would go on using the library's copies.
Part *make_stand_in(Inputs *inputs, const Module *module);
