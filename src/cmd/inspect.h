// cudasep inspect. Returns false if --find does not find its name.
#pragma once
#include "cmd/options.h"

bool run_inspect(const Options *options);
