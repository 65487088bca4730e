// cudasep inspect: lists the device code of one file, as text or JSON, or says why the driver does not find a
// name in it. Returns false if --find does not find its name.
#pragma once
#include "cmd/options.h"

bool run_inspect(const Options *options);
