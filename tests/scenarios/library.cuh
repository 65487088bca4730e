// A scenario's library source is compiled twice: as run_a with NUMBER 1, and as run_b with NUMBER 2.
// The entry points carry no export mark, as in most existing code.
#pragma once
#include "../../examples/two-libraries/result.cuh"

#define JOIN_EXPANDED(left, right) JOIN(left, right)
#define JOIN(left, right) left##right
// A name that differs between the two libraries.
#define OWN(name) JOIN_EXPANDED(name##_, LIBRARY)

extern "C" int OWN(run)();
