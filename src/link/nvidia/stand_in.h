// A stand-in is an object that has a module's device code and none of its host code. It lets a link hold a
// module whose own object lives in a shared library.
#pragma once
#include "link/nvidia/toolkit.h"
#include "link/resolve/inputs.h"

InputObject *make_stand_in(Toolkit *toolkit, Inputs *inputs, const Module *module);
