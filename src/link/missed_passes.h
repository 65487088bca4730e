// The linker may take a module that the plan did not foresee, from an archive that only a wrapper knows of,
// say. Its registrar is then undefined in the output. These passes find such modules, ask the linker where
// they came from so that the link can be planned again, and refuse the output if that does not help.
#pragma once
#include "link/link.h"

void look_for_missed_modules(Link *link);
void trace_missed_modules(Link *link);
void refuse_missed_module(const Link *link);
