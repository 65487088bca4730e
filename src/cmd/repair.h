// cudasep repair. Returns false if the copy still has a fault.
#pragma once
#include "cmd/options.h"

bool run_repair(const Options *options);
