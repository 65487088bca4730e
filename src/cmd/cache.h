// cudasep cache
#pragma once
#include "cmd/options.h"

void run_cache(const Options *options);
