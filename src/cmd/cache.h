// cudasep cache: shows or empties the folder in which incremental links keep their parts (device/cache.h).
#pragma once
#include "cmd/options.h"

void run_cache(const Options *options);
