// cudasep check and cudasep graph. Both work out how the named files would be loaded, and judge the result;
// they differ in how they print it. Each returns whether it found no fault.
#pragma once
#include "cmd/options.h"

bool run_check(const Options *options);
bool run_graph(const Options *options);
