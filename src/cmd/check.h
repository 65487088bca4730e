// cudasep check and cudasep graph. Each returns whether it found no fault.
#pragma once
#include "cmd/options.h"

bool run_check(const Options *options);
bool run_graph(const Options *options);
