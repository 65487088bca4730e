// Does what an nvcc command line says: parse, classify, run.
#pragma once
#include "base/vector.h"

// `words` has no @file and no --cudasep option left in it.
_Noreturn void act_as_nvcc(Strings words);

// Once a line has been read, the commands made from it must not get NVCC_*_FLAGS a second time.
void forget_flag_variables(void);
