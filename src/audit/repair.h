// cudasep repair. Returns false if the copy still has a fault.
#pragma once
#include "audit/options.h"

bool run_repair(const Options *options);
