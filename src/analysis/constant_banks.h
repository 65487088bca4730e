// Avoids a fault of nvlink, seen in CUDA 12.0 to 13.2. When it drops unused code, it also keeps only one of
// the modules' blocks of __constant__ data that are equal byte for byte. The later blocks move up and their
// symbols do not, so kernels read other constants, or zero. A header's `static __constant__` in two sources
// is enough.
#pragma once
#include "device/units.h"

// Module id -> Bytes: a fat binary to link in place of the module's own. Its block has four more bytes, which
// make it unlike the others. Only modules whose block repeats an earlier one are listed.
Table with_distinct_constants(Modules modules);

// Whether the fault struck a linked image all the same, as it can where nvlink compiled PTX.
bool has_lost_constants(Units linked);
