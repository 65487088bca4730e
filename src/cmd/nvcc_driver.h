// Does what an nvcc command line says. It sorts the line into one step: a compile, a device link, a whole
// link, or something that nvcc can do unchanged.
#pragma once
#include "link/cmdline/settings.h"

// `words` has no @file and no --cudasep option left in it.
_Noreturn void act_as_nvcc(Settings settings, Strings words);

// Once a line has been read, the commands made from it must not get NVCC_*_FLAGS a second time.
void forget_flag_variables(void);
