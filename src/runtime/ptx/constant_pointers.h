// A foreign constant is read from global memory, so "ld.const" must become "ld.global" wherever its pointer
// leads to one. This file follows such pointers through a function's registers.
#pragma once
#include "runtime/ptx/program.h"

enum { LEADS_TO_OWN_CONSTANT = 1, LEADS_TO_FOREIGN_CONSTANT = 2 };

// Fills `registers`, an empty map. False if a pointer may lead to either kind, or if one to a foreign
// constant leaves the registers.
CARRIED bool trace_constant_pointers(const PtxItem *function, Map *registers);
CARRIED unsigned constants_behind(const PtxScope *scope, const Map *registers, Span operands);

// Whether that holds for all of the module's needed code. If not, each of its pointers must be a global one.
CARRIED bool can_tell_constants_apart(const PtxModule *module);
