// An object of clang's offload driver has device code, and no code that registers it. This file makes a copy
// of one into a module of the kind that nvcc writes, which the rest of the link then treats as any other.
#pragma once
#include "link/resolve/inputs.h"

const char *obstacle_to_adopting(const Object *object); // NULL if it can be done
void adopt_offloaded_code(Inputs *inputs, const InputObject *input);
